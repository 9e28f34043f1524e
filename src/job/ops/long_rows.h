// Arrays whose rows are too long for a chunk. Where their elements can be computed in any span,
// these routes stream across the rows instead of down them. The route changes no result.
#ifndef GPUBATCH_JOB_OPS_LONG_ROWS_H
#define GPUBATCH_JOB_OPS_LONG_ROWS_H

#include "graph/builder.h"

// Whether part of a row costs only its own elements: not so after a routine or a slice within rows,
// which are computed by whole rows. A view of no more than `small` elements is a broadcast: along
// axis 0 its input is resident, but a value for each row would be computed again for each block of
// columns.
bool long_rows_can_split(const struct node *node, int64_t small);

// The transposition of x, taken as (rows, columns), which streams by columns if x splits rows.
const struct node *long_rows_gather_columns(struct builder *builder, const struct node *x,
                                            int64_t rows, int64_t columns);

// As graph_reduction, by such a route if the input has a few long rows.
const struct node *long_rows_reduce(struct builder *builder, const struct node *input,
                                    const struct node *mask, const struct shape *shape,
                                    struct reduction reduction);

#endif
