// Makes the nodes of a graph. Equal nodes are shared and trivial ones are never made, so a
// constructor may return an older node. NumPy's typing rules are not here but in
// job/language/typing.h.
//
// Failure is sticky: once the error is set, every constructor returns NULL, and NULL is a valid
// input. Nest the calls and check the last result.
#ifndef GPUBATCH_GRAPH_BUILDER_H
#define GPUBATCH_GRAPH_BUILDER_H

#include "base/hash_table.h"
#include "graph/graph.h"

// Set `arena` and `error` and zero the rest. All memory is the arena's: there is nothing to free.
struct builder {
    struct arena *arena;
    struct error *error;
    // What is being built, for new nodes and messages. The caller keeps them current.
    const char *step;
    struct place place;
    // The results. The graph may hold nodes that no step uses in the end.
    struct graph graph;
    const char **warnings; // each "file:line:column: warning: cause"
    size_t warning_count;
    struct hash_table nodes; // private: finds the node that equals a new one
};

bool builder_failed(const struct builder *builder);
// Records bad input at the builder's place, and returns NULL.
const struct node *builder_fail(struct builder *builder, const char *format, ...) PRINTF_LIKE(2, 3);
// Adds a warning at the builder's place.
void builder_warn(struct builder *builder, const char *format, ...) PRINTF_LIKE(2, 3);
// As arena_allocate, but records a failure.
void *builder_allocate(struct builder *builder, size_t count, size_t size);

// Fails if the shape is past the limits, as each constructor does.
bool builder_check_shape(struct builder *builder, const struct shape *shape);

const struct node *graph_constant(struct builder *builder, enum dtype dtype,
                                  const struct shape *shape, struct constant constant);
// A constant of any type, cast from a double.
const struct node *graph_filled(struct builder *builder, enum dtype dtype,
                                const struct shape *shape, double number);
// `values` and `source` are not copied, and are told apart by their addresses.
const struct node *graph_values(struct builder *builder, enum dtype dtype,
                                const struct shape *shape, const void *values);
const struct node *graph_source(struct builder *builder, enum dtype dtype,
                                const struct shape *shape, const struct source *source);
const struct node *graph_generator(struct builder *builder, enum dtype dtype,
                                   const struct shape *shape, struct generator generator);

// The operands must have one type, which `op` accepts; WHERE's first is bool. They are broadcast.
const struct node *graph_unary(struct builder *builder, enum scalar_op op, const struct node *a);
const struct node *graph_binary(struct builder *builder, enum scalar_op op, const struct node *a,
                                const struct node *b);
const struct node *graph_where(struct builder *builder, const struct node *condition,
                               const struct node *a, const struct node *b);
const struct node *graph_cast(struct builder *builder, const struct node *input, enum dtype dtype);
union element graph_cast_element(enum dtype from, enum dtype to, union element element);
// `violated` is bool, and is broadcast to the input's shape. `cause` is not copied, and does not
// tell guards apart; NULL means that there was no memory for it.
const struct node *graph_guard(struct builder *builder, const struct node *input,
                               const struct node *violated, const char *cause);

const struct node *graph_reshape(struct builder *builder, const struct node *input,
                                 const struct shape *shape);
// The view must stay within the input.
const struct node *graph_view(struct builder *builder, const struct node *input,
                              const struct shape *shape, struct view view);
const struct node *graph_broadcast(struct builder *builder, const struct node *input,
                                   const struct shape *shape);
// Axis i of the result is axis order[i] of the input.
const struct node *graph_transpose(struct builder *builder, const struct node *input,
                                   const int order[]);
// The view that changes nothing of an array of this shape.
struct view view_identity(const struct shape *shape);
// Widens `shape` so that `other` broadcasts to it, or fails with both shapes in the message.
bool graph_broadcast_shapes(struct builder *builder, struct shape *shape,
                            const struct shape *other);

// `mask` is NULL but for the counted means of graph.h. `shape` has outer * inner elements.
const struct node *graph_reduction(struct builder *builder, const struct node *input,
                                   const struct node *mask, const struct shape *shape,
                                   struct reduction reduction);
// The routine is copied. Two with the same type, data, rows, sizes and inputs must be the same.
// An empty result is a constant, so no routine ever has to make one.
const struct node *graph_routine(struct builder *builder, const struct routine *routine,
                                 const struct shape *shape, const struct node *const inputs[],
                                 int input_count);
// A reduction of all elements, to a scalar.
const struct node *graph_total(struct builder *builder, enum reduction_kind kind,
                               const struct node *x);
// A bool scalar: whether no element of the input is zero.
const struct node *graph_all(struct builder *builder, const struct node *input);

// For new kinds of node: returns the graph's node that equals `draft`, adding a copy if there is
// none. The id, step and place of the draft are ignored.
const struct node *builder_intern(struct builder *builder, const struct node *draft);

#endif
