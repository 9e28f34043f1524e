// A parsed expression is a list of instructions for a stack machine, operands first. Unlike a tree,
// a list needs no recursion to evaluate, however long a chain such as a + b + c + ... is. The
// parser writes it, and evaluate.c reads it.
#ifndef GPUBATCH_JOB_LANGUAGE_SYNTAX_H
#define GPUBATCH_JOB_LANGUAGE_SYNTAX_H

#include "job/language/value.h"
#include "job/ops/operations.h"

// An instruction replaces the top `count` values of the stack with one, unless its comment says
// otherwise.
enum syntax_kind {
    SYNTAX_LITERAL,
    SYNTAX_NAME,
    SYNTAX_KEYWORD,  // marks the top value as the keyword argument `name`
    SYNTAX_CALL,     // calls the function `name`
    SYNTAX_OPERATOR, // applies an operator, or reads an attribute
    SYNTAX_LINK,     // applies the first `<` of a < b < c; leaves its result, then b again
    SYNTAX_CHAIN,    // joins the results of two such comparisons with `&`
    SYNTAX_TUPLE,
    SYNTAX_SLICE,
};

struct syntax_instruction {
    enum syntax_kind kind;
    size_t count;
    struct place place;
    union {
        struct value literal;
        const char *name;
        const struct operation *operation;
    };
};

#endif
