// These routes serve arrays whose rows are too long for a chunk. If any span of the elements can be
// computed by itself, they stream along the rows instead of from row to row. The route changes no
// result.
#ifndef GPUBATCH_JOB_OPS_LONG_ROWS_H
#define GPUBATCH_JOB_OPS_LONG_ROWS_H

#include "graph/builder.h"

// Tells whether part of a row can be computed without the rest of it. That is not so after a
// routine or a slice within rows, which are computed by whole rows.
//
// A view of at most `small` elements is taken for a broadcast. Along axis 0 it is harmless, since
// its input is held whole. But a value that is computed for each row would be computed again for
// each block of columns.
bool long_rows_can_split(const struct node *node, int64_t small);

// Returns the transposition of x, which is taken as an array (rows, columns). It streams by columns
// if long_rows_can_split holds for x, unless x comes from a compressed file.
const struct node *long_rows_gather_columns(struct builder *builder, const struct node *x,
                                            int64_t rows, int64_t columns);

// Reduces as graph_reduction does, but takes such a route if the input has a few long rows.
const struct node *long_rows_reduce(struct builder *builder, const struct node *input,
                                    const struct node *mask, const struct shape *shape,
                                    struct reduction reduction);
// Returns whether such a reduction needs little memory: its states are small, and its rows are
// short or take such a route.
bool long_rows_reduce_is_light(const struct node *input, const struct node *mask,
                               struct reduction reduction);

#endif
