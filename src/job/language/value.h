// What an expression evaluates to. Functions here fail as those of graph/builder.h do: at the
// builder's place, and quietly once it has failed.
#ifndef GPUBATCH_JOB_LANGUAGE_VALUE_H
#define GPUBATCH_JOB_LANGUAGE_VALUE_H

#include "graph/builder.h"

// Wider than any element, so that `2**64 - 1` can be written.
__extension__ typedef __int128 wide_integer;

enum value_kind {
    VALUE_FAILED, // the builder holds the error
    // Weak scalars, in order of promotion: Python's numbers, which take the type of an array.
    VALUE_BOOL,
    VALUE_INTEGER,
    VALUE_FLOAT,
    VALUE_COMPLEX,
    VALUE_ARRAY,     // of any rank, 0 too
    VALUE_SELECTION, // see job/language/selection.h
    // These are only arguments and subscripts.
    VALUE_STRING,
    VALUE_NONE,
    VALUE_ELLIPSIS,
    VALUE_TUPLE, // or a list
    VALUE_SLICE, // three items: start, stop, step
    VALUE_DTYPE,
};

struct value {
    enum value_kind kind;
    bool from_param; // of a weak scalar: see struct constant
    union {
        wide_integer integer; // and bool
        struct {
            double real, imaginary;
        };
        struct {
            const struct node *node; // an array, or all that a selection chooses from
            const struct node *mask; // NULL for an array; else bool, of the node's leading axes
        };
        struct {
            const char *string;
            const char *param; // the name of the one that holds it, or NULL
        };
        struct {
            const struct value *items;
            size_t count;
        };
        enum dtype dtype;
    };
};

// The weak scalar that equals an element.
struct value value_from_element(enum dtype dtype, union element element, bool from_param);
struct value value_from_bool(bool truth);
struct value value_from_integer(wide_integer integer);
struct value value_from_float(double real);
struct value value_from_string(const char *string);                     // not copied
struct value value_from_items(const struct value *items, size_t count); // a tuple; not copied
struct value value_from_node(const struct node *node);                  // VALUE_FAILED for NULL
// VALUE_FAILED if either is NULL.
struct value value_from_selection(const struct node *node, const struct node *mask);

// As builder_fail, but returns VALUE_FAILED.
#define value_fail(...) value_from_node(builder_fail(__VA_ARGS__))

bool value_is_weak(struct value value);
// A weak scalar, or an array of one element: what Python can take as true or false.
bool value_is_single(struct value value);
// A constant array of rank 0, such as `int64(3)`, as a weak scalar; any other value itself.
struct value value_weakened(struct value value);
// For messages: "the number 2.5", "a float32 array of shape (3,)", "the string 'a'".
struct label value_describe(struct value value);

// As NumPy's asarray: a weak scalar becomes bool, int64 (uint64 if it must), float64 or complex128,
// and so do nested lists of them. Anything else but an array is an error.
const struct node *value_to_node(struct builder *builder, struct value value);
// As asarray with a dtype: an integer that does not fit is an error, and an array is cast.
const struct node *value_to_typed_node(struct builder *builder, struct value value,
                                       enum dtype dtype);
// The same for a weak scalar alone.
bool value_to_element(struct builder *builder, struct value value, enum dtype dtype,
                      union element *element);
// A weak integer, or a whole float such as 1e9. A failure reads "`what` must be an integer ...".
bool value_to_int64(struct builder *builder, struct value value, const char *what,
                    int64_t *integer);

#endif
