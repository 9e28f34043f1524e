// The builder makes the nodes of a graph. Equal nodes are shared and needless ones are never made,
// so a constructor (graph_*) may return an older node. It applies none of NumPy's typing rules: its
// caller casts the operands first.
//
// Once the error is set, every constructor returns NULL, and every constructor accepts NULL as an
// input. So nest the calls, and check only the last result.
#ifndef GPUBATCH_GRAPH_BUILDER_H
#define GPUBATCH_GRAPH_BUILDER_H

#include "base/hash_table.h"
#include "graph/graph.h"

// Set `arena` and `error`, and zero the rest. The arena owns all memory, so there is nothing to
// free.
struct builder {
    struct arena *arena;
    struct error *error;
    // The caller keeps these two at the step that it is building. New nodes and messages copy them.
    const char *step;
    struct place place;
    // The graph and the warnings are the results. The graph may hold nodes that no step uses in the
    // end.
    struct graph graph;
    const char **warnings; // each is "file:line:column: warning: cause"
    size_t warning_count;
    struct hash_table nodes; // private: finds the node that equals a new one
};

bool builder_failed(const struct builder *builder);
// Records bad input at the builder's place, and returns NULL.
const struct node *builder_fail(struct builder *builder, const char *format, ...) PRINTF_LIKE(2, 3);
// Adds a warning at the builder's place.
void builder_warn(struct builder *builder, const char *format, ...) PRINTF_LIKE(2, 3);
// Allocates zeroed memory in the arena. If memory runs out, it records that and returns NULL.
void *builder_allocate(struct builder *builder, size_t count, size_t size);

// Fails and returns false if the shape is past the limits. Every constructor checks this too.
bool builder_check_shape(struct builder *builder, const struct shape *shape);

const struct node *graph_constant(struct builder *builder, enum dtype dtype,
                                  const struct shape *shape, struct constant constant);
// Makes a constant of any type, by a cast of `number`.
const struct node *graph_filled(struct builder *builder, enum dtype dtype,
                                const struct shape *shape, double number);
// These two borrow `values` and `source`. Nodes are equal only if those addresses are.
const struct node *graph_values(struct builder *builder, enum dtype dtype,
                                const struct shape *shape, const void *values);
const struct node *graph_source(struct builder *builder, enum dtype dtype,
                                const struct shape *shape, const struct source *source);
const struct node *graph_generator(struct builder *builder, enum dtype dtype,
                                   const struct shape *shape, struct generator generator);

// These three apply a scalar function, and broadcast its operands. The operands must have one type,
// which `op` accepts; only a condition is bool.
const struct node *graph_unary(struct builder *builder, enum scalar_op op, const struct node *a);
const struct node *graph_binary(struct builder *builder, enum scalar_op op, const struct node *a,
                                const struct node *b);
const struct node *graph_where(struct builder *builder, const struct node *condition,
                               const struct node *a, const struct node *b);
const struct node *graph_cast(struct builder *builder, const struct node *input, enum dtype dtype);
// Casts one element at once, with the bits that a NODE_CAST would give.
union element graph_cast_element(enum dtype from, enum dtype to, union element element);
// Returns the input behind a check: the run is invalid if the bool `violated`, broadcast to the
// input's shape, is true anywhere. `cause` is borrowed, and guards that differ only in it count as
// equal. A NULL cause is reported as a lack of memory.
const struct node *graph_guard(struct builder *builder, const struct node *input,
                               const struct node *violated, const char *cause);

const struct node *graph_reshape(struct builder *builder, const struct node *input,
                                 const struct shape *shape);
// Picks elements by strides. The view must stay within the input.
const struct node *graph_view(struct builder *builder, const struct node *input,
                              const struct shape *shape, struct view view);
const struct node *graph_broadcast(struct builder *builder, const struct node *input,
                                   const struct shape *shape);
// Reorders the axes: axis i of the result is axis order[i] of the input.
const struct node *graph_transpose(struct builder *builder, const struct node *input,
                                   const int order[]);
// Returns the view that leaves an array of this shape as it is.
struct view view_identity(const struct shape *shape);
// Widens `shape` so that `other` broadcasts to it, or fails with both shapes in the message.
bool graph_broadcast_shapes(struct builder *builder, struct shape *shape,
                            const struct shape *other);

// Reduces the input to `shape`, which has outer * inner elements. `mask` is NULL, or as struct
// reduction describes it.
const struct node *graph_reduction(struct builder *builder, const struct node *input,
                                   const struct node *mask, const struct shape *shape,
                                   struct reduction reduction);
// Makes a node that a copy of `routine` computes. Routines with the same type, data, rows, sizes
// and inputs count as equal, so those must determine the result. An empty result becomes a
// constant, so no routine ever has to make one.
const struct node *graph_routine(struct builder *builder, const struct routine *routine,
                                 const struct shape *shape, const struct node *const inputs[],
                                 int input_count);
// Reduces all elements to a scalar.
const struct node *graph_total(struct builder *builder, enum reduction_kind kind,
                               const struct node *x);
// Makes a bool scalar that is true if no element of the input is zero.
const struct node *graph_all(struct builder *builder, const struct node *input);

// Returns the graph's node that equals `draft`, after adding a copy if there is none. The id, step
// and place of the draft are ignored. Every constructor ends here.
const struct node *builder_intern(struct builder *builder, const struct node *draft);

#endif
