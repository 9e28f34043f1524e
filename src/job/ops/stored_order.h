// A reduction gives the same bits in any order, so it can go through a transposed array, or a file
// in Fortran order, as that lies in memory. These functions find that order and move an expression
// to it.
#ifndef GPUBATCH_JOB_OPS_STORED_ORDER_H
#define GPUBATCH_JOB_OPS_STORED_ORDER_H

#include "graph/builder.h"

// Finds the order of axes in which the arrays that `x` and `mask` are computed from are stored, as
// graph_transpose takes it. Returns false if they disagree, or if nothing is gained. `mask` has the
// shape of `x`, or is NULL.
bool stored_order_find(struct builder *builder, const struct node *x, const struct node *mask,
                       int order[]);
// Transposes an `x` that stored_order_find has accepted. It transposes the operands of the
// elementwise steps instead of their result, which undoes those operands' own transpositions.
const struct node *stored_order_apply(struct builder *builder, const struct node *x,
                                      const int order[]);
// Returns whether a transposition leaves the elements of an array of this shape in their order.
bool stored_order_is_plain(const struct shape *shape, const int order[]);

#endif
