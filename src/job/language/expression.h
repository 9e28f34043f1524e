// An expression is parsed from text, and then evaluated to a value, which adds nodes to the graph.
// docs/expressions.md describes the language.
#ifndef GPUBATCH_JOB_LANGUAGE_EXPRESSION_H
#define GPUBATCH_JOB_LANGUAGE_EXPRESSION_H

#include "base/display/suggestion.h"
#include "graph/builder.h"
#include "job/language/value.h"

#define MAX_EXPRESSION_NESTING 100

struct name_use {
    const char *name;
    struct place place;
};

// A parsed expression lives in the arena that was given to expression_parse.
struct expression {
    struct place place;
    // These are the names that it uses as values, in order and with repeats. Those of called
    // functions and of keyword arguments are left out. Some may be built in (`pi`, `float32`) or
    // unknown, which only evaluation finds out.
    const struct name_use *names;
    size_t name_count;
    // The instructions are private to this folder; see job/language/syntax.h.
    const struct syntax_instruction *instructions;
    size_t instruction_count;
};

// Parses `text`, whose first character is at `place`. After a newline in the text, columns start
// again from that place's column, as they do in a YAML block scalar.
enum status expression_parse(struct arena *arena, const char *text, struct place place,
                             struct expression *expression, struct error *error);

// A scope gives an expression the job's own names. They hide built-in constants, but a name that is
// called is always a function.
struct scope {
    void *context;
    // Finds a name's value, or returns false if there is no such name. To forbid a name that
    // exists, it calls builder_fail and returns false.
    bool (*lookup)(void *context, const char *name, struct value *value);
    // Calls suggestion_offer with every name.
    void (*offer_names)(void *context, struct suggestion *suggestion);
};

// Evaluates an expression. On success the result is of any kind but VALUE_FAILED. New nodes get the
// builder's current step. The builder's place is left at the start of the expression, where a
// following value_to_* function should report.
enum status expression_evaluate(const struct expression *expression, struct builder *builder,
                                const struct scope *scope, struct value *result);
// expression_evaluate_with also takes the job's own kernels, which may be NULL. They hide the
// built-in functions of the same names.
struct user_kernels;
enum status expression_evaluate_with(const struct expression *expression, struct builder *builder,
                                     const struct scope *scope, struct user_kernels *kernels,
                                     struct value *result);

// Tells whether the outermost operation is a sign or an operator between two values, as in `1 /
// 252`. Such text needs parentheses to act as one operand.
bool expression_is_compound(const struct expression *expression);

// Tells whether an expression could refer to `name`: it must be an identifier, and none of the
// reserved words.
bool expression_is_name(const char *name);

#endif
