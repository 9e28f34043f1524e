// One use of an operation, as its builder sees it: the arguments, bound to the signature.
//
// The call_* readers take a parameter's name. They report a bad argument at its own place and
// return something harmless, so a builder reads them all and then checks builder_failed once.
#ifndef GPUBATCH_JOB_LANGUAGE_CALL_H
#define GPUBATCH_JOB_LANGUAGE_CALL_H

#include "job/language/value.h"
#include "job/ops/operations.h"

#define MAX_PARAMETERS 8

struct argument {
    const char *name; // as written: its keyword or NULL. Once bound: the parameter's
    struct value value;
    struct place place;
};

struct call {
    struct builder *builder;
    const struct operation *operation;
    // In the signature's order, with defaults filled in. An operator's have no names.
    struct argument arguments[MAX_PARAMETERS];
    int count;
    int positional_count; // of a function: how many were written without a keyword
};

// Binds the arguments as written and runs the operation's builder, at the builder's place.
struct value call_operation(struct builder *builder, const struct operation *operation,
                            const struct argument *written, size_t count);

// Returns the position of the parameter `name` in the signature, or -1 if there is none.
int call_find_parameter(const struct call *call, const char *name);
// Returns the operation's name as messages show it: "'+'" or "sum".
struct label call_title(const struct call *call);
// Records bad input at an argument's place, as "sum: `cause`", and returns VALUE_FAILED.
struct value call_fail(struct call *call, const char *name, const char *format, ...)
    PRINTF_LIKE(3, 4);

// None for a parameter that the signature lacks, so that rows can share a builder.
struct value call_value(const struct call *call, const char *name);
bool call_has(const struct call *call, const char *name); // whether it is not None

// Argument `index` as a weak scalar or an array.
struct value call_operand(struct call *call, int index);
const struct node *call_array(struct call *call, const char *name);
// An array or a selection.
struct value call_array_or_selection(struct call *call, const char *name);
// An array, with `*mask` NULL; or, for a selection x[mask], all of x and a bool mask of its shape.
// That has the selection's axes: those of the mask are merged into axis 0.
const struct node *call_selected(struct call *call, const char *name, const struct node **mask);
int64_t call_integer(struct call *call, const char *name);
bool call_boolean(struct call *call, const char *name);
// A string's index among `choices`.
int call_choice(struct call *call, const char *name, const char *const choices[], int count);
// A type, as `float32` or 'float32'; `otherwise` for None. The storage types give float32.
enum dtype call_dtype(struct call *call, const char *name, enum dtype otherwise);

// One integer, or a tuple of at most MAX_DIMENSIONS.
struct integers {
    int count;
    int64_t items[MAX_DIMENSIONS];
};

struct integers call_integers(struct call *call, const char *name);
// Axes of an array of `shape`, made non-negative. For call_axes, None means all, in order.
int call_axis(struct call *call, const char *name, const struct shape *shape);
struct integers call_axes(struct call *call, const char *name, const struct shape *shape,
                          bool may_repeat);

#endif
