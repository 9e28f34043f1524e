// The nodes that find the elements of given ranks, for the quantiles and for histogram's range.
#ifndef GPUBATCH_JOB_OPS_ORDER_STATISTICS_H
#define GPUBATCH_JOB_OPS_ORDER_STATISTICS_H

#include "graph/builder.h"

// Of x, taken as an array (outer, reduced, inner), along the middle axis, which is not empty.
struct lanes {
    int64_t outer, reduced, inner;
};

// An array (outer * inner, number of ranks), as in kernels/distributions/order.h. `ranks` is int64.
const struct node *order_statistics_find(struct builder *builder, const struct node *x,
                                         struct lanes lanes, const struct node *ranks);

// x, with its type's largest or smallest value where `mask` is false. A NULL mask keeps all.
const struct node *order_statistics_fill(struct builder *builder, const struct node *x,
                                         const struct node *mask, bool largest);

#endif
