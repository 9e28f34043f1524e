// A value is what an expression evaluates to. Values are passed by copy, and what they point to
// lives in the builder's arena. Functions that take a builder fail as those of graph/builder.h do:
// at the builder's place, and without a new message once it has failed.
#ifndef GPUBATCH_JOB_LANGUAGE_VALUE_H
#define GPUBATCH_JOB_LANGUAGE_VALUE_H

#include "graph/builder.h"

// This is wider than any element, so that `2**64 - 1` can be written.
__extension__ typedef __int128 wide_integer;

enum value_kind {
    VALUE_FAILED, // the builder holds the error
    // The next four are the weak scalars, in order of promotion. They are Python's numbers, which
    // take the type of the array that they meet.
    VALUE_BOOL,
    VALUE_INTEGER,
    VALUE_FLOAT,
    VALUE_COMPLEX,
    VALUE_ARRAY,     // an array of any rank, 0 included
    VALUE_SELECTION, // see job/language/selection.h
    // The rest serve only as arguments and subscripts.
    VALUE_STRING,
    VALUE_NONE,
    VALUE_ELLIPSIS,
    VALUE_TUPLE, // a tuple or a list
    VALUE_SLICE, // has three items: start, stop and step
    VALUE_DTYPE,
};

struct value {
    enum value_kind kind;
    bool from_param; // a weak scalar may differ in the next run; see struct constant
    union {
        wide_integer integer; // holds an integer or a bool
        struct {
            double real, imaginary;
        };
        struct {
            const struct node *node; // an array, or the array that a selection chooses from
            const struct node *mask; // NULL for an array; else bools for the node's leading axes
        };
        struct {
            const char *string;
            const char *param; // the name of the param that holds the string, or NULL
        };
        struct {
            const struct value *items;
            size_t count;
        };
        enum dtype dtype;
    };
};

// Returns the weak scalar that equals an element.
struct value value_from_element(enum dtype dtype, union element element, bool from_param);
struct value value_from_bool(bool truth);
struct value value_from_integer(wide_integer integer);
struct value value_from_float(double real);
// The value borrows the string.
struct value value_from_string(const char *string);
// Returns a tuple, which borrows the items.
struct value value_from_items(const struct value *items, size_t count);
// Returns an array, or VALUE_FAILED if the node is NULL.
struct value value_from_node(const struct node *node);
// Returns a selection, or VALUE_FAILED if either node is NULL.
struct value value_from_selection(const struct node *node, const struct node *mask);

// Records bad input as builder_fail does, and returns VALUE_FAILED.
#define value_fail(...) value_from_node(builder_fail(__VA_ARGS__))

bool value_is_weak(struct value value);
// Tells whether Python could take the value as true or false: it is a weak scalar, or an array of
// one element.
bool value_is_single(struct value value);
// Turns a constant array of rank 0, such as `int64(3)`, into a weak scalar. Returns any other value
// as it is.
struct value value_weakened(struct value value);
// Describes a value for a message: "the number 2.5", "a float32 array of shape (3,)".
struct label value_describe(struct value value);

// Makes an array of a value, as NumPy's asarray does. Weak scalars, and nested lists of them,
// become bool, int64 (uint64 if they must), float64 or complex128. Anything else but an array is an
// error.
const struct node *value_to_node(struct builder *builder, struct value value);
// Makes an array of the given type. An array is cast, and a weak integer that does not fit is an
// error.
const struct node *value_to_typed_node(struct builder *builder, struct value value,
                                       enum dtype dtype);
// Converts a weak scalar to one element by the same rules. Returns false after a failure.
bool value_to_element(struct builder *builder, struct value value, enum dtype dtype,
                      union element *element);
// Reads a weak integer, or a whole float such as 1e9. Otherwise it fails with "`what` must be an
// integer ...", and returns false.
bool value_to_int64(struct builder *builder, struct value value, const char *what,
                    int64_t *integer);

#endif
