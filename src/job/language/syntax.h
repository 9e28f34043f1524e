// A parsed expression: instructions for a stack machine, operands first. Unlike a tree, a list
// needs no recursion to evaluate, however long a chain such as a + b + c + ... is.
#ifndef GPUBATCH_JOB_LANGUAGE_SYNTAX_H
#define GPUBATCH_JOB_LANGUAGE_SYNTAX_H

#include "job/language/value.h"
#include "job/ops/operations.h"

// Each replaces the top `count` values of the stack with one, unless it says otherwise.
enum syntax_kind {
    SYNTAX_LITERAL,
    SYNTAX_NAME,
    SYNTAX_KEYWORD,  // gives the top value a name, as an argument
    SYNTAX_CALL,     // of the function `name`
    SYNTAX_OPERATOR, // or attribute
    SYNTAX_LINK,     // the first `<` of a < b < c: leaves its result, then b again
    SYNTAX_CHAIN,    // joins the results of two links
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
