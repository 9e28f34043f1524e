// The expression language of docs/expressions.md: from text to a value.
#ifndef GPUBATCH_JOB_LANGUAGE_EXPRESSION_H
#define GPUBATCH_JOB_LANGUAGE_EXPRESSION_H

#include "base/suggestion.h"
#include "graph/builder.h"
#include "job/language/value.h"

#define MAX_EXPRESSION_NESTING 100

struct name_use {
    const char *name;
    struct place place;
};

// Lives in the arena that parsed it.
struct expression {
    struct place place;
    // The names used as values, in order and with repeats; not those of called functions or
    // keywords. Some may be built in (`pi`, `float32`) or unknown: evaluation deals with those.
    const struct name_use *names;
    size_t name_count;
    // Private: see job/language/syntax.h.
    const struct syntax_instruction *instructions;
    size_t instruction_count;
};

// `place` is that of the text's first character. After a newline in the text, columns start again
// from the same column, as they do in a YAML block scalar.
enum status expression_parse(struct arena *arena, const char *text, struct place place,
                             struct expression *expression, struct error *error);

// The job's own names. They hide built-in constants, but not functions where those are called.
struct scope {
    void *context;
    // False if there is no such name. To refuse a name, call builder_fail and return false.
    bool (*lookup)(void *context, const char *name, struct value *value);
    // Calls suggestion_offer with every name.
    void (*offer_names)(void *context, struct suggestion *suggestion);
};

// The result is of any kind but VALUE_FAILED. Nodes get the builder's current step; its place is
// left at the start of the expression, for the value_to_* function that follows.
enum status expression_evaluate(const struct expression *expression, struct builder *builder,
                                const struct scope *scope, struct value *result);
// The same with a job's own kernels, or NULL. They hide the built-in functions of their names.
struct user_kernels;
enum status expression_evaluate_with(const struct expression *expression, struct builder *builder,
                                     const struct scope *scope, struct user_kernels *kernels,
                                     struct value *result);

// Whether its last step is a sign or an operator between two values, as in `1 / 252`.
bool expression_is_compound(const struct expression *expression);

// Whether an expression could refer to `name`: an identifier, and none of Python's keywords.
bool expression_is_name(const char *name);

#endif
