// A call is one use of an operation, as the operation's builder sees it: the arguments, bound to
// the signature. It lives only while that builder runs.
//
// The functions that read an argument take its parameter's name. They report a bad argument at its
// own place and return something harmless, so a builder reads all its arguments and then checks
// builder_failed once.
#ifndef GPUBATCH_JOB_LANGUAGE_CALL_H
#define GPUBATCH_JOB_LANGUAGE_CALL_H

#include "job/language/value.h"
#include "job/ops/operations.h"

#define MAX_PARAMETERS 8

struct argument {
    const char *name; // its keyword as written, or NULL; once bound, the parameter's name
    struct value value;
    struct place place;
};

struct call {
    struct builder *builder;
    const struct operation *operation;
    // The arguments are in the signature's order, with defaults filled in. An operator's arguments
    // have no names.
    struct argument arguments[MAX_PARAMETERS];
    int count;
    int positional_count; // how many of a function's arguments were written without a keyword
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

// Returns an argument as it was given. A parameter that the signature lacks gives None, so that
// several operations can share a builder.
struct value call_value(const struct call *call, const char *name);
// Tells whether an argument is something other than None.
bool call_has(const struct call *call, const char *name);

// Reads the argument at `index` as a weak scalar or an array.
struct value call_operand(struct call *call, int index);
// Reads an argument as an array. Returns NULL after a failure.
const struct node *call_array(struct call *call, const char *name);
// Reads an argument that may also be a selection.
struct value call_array_or_selection(struct call *call, const char *name);
// Reads an array, and sets `*mask` to NULL. For a selection x[m] it returns all of x, and sets
// `*mask` to bools of the same shape. That shape has the selection's axes: the axes that m covers
// are merged into axis 0.
const struct node *call_selected(struct call *call, const char *name, const struct node **mask);
int64_t call_integer(struct call *call, const char *name);
bool call_boolean(struct call *call, const char *name);
// Reads a string, and returns its index among `choices`.
int call_choice(struct call *call, const char *name, const char *const choices[], int count);
// Reads a type, written as `float32` or 'float32'. None gives `otherwise`, and float16 and bfloat16
// give float32.
enum dtype call_dtype(struct call *call, const char *name, enum dtype otherwise);

struct integers {
    int count;
    int64_t items[MAX_DIMENSIONS];
};

// Reads one integer, or a tuple of at most MAX_DIMENSIONS.
struct integers call_integers(struct call *call, const char *name);
// These two read axes of an array of `shape`, and count negative ones from the end. For call_axes,
// None means all axes, in order.
int call_axis(struct call *call, const char *name, const struct shape *shape);
struct integers call_axes(struct call *call, const char *name, const struct shape *shape,
                          bool may_repeat);

#endif
