// These functions build the nodes that find the elements of given ranks in sorted order. The
// quantiles and histogram's range use them.
#ifndef GPUBATCH_JOB_OPS_ORDER_STATISTICS_H
#define GPUBATCH_JOB_OPS_ORDER_STATISTICS_H

#include "graph/builder.h"

// With x taken as an array (outer, reduced, inner), a lane is one line along the middle axis: the
// elements that give one result. `reduced` is not zero.
struct lanes {
    int64_t outer, reduced, inner;
};

// Returns each lane's elements of the given int64 `ranks`, as an array (outer * inner, number of
// ranks). See kernels/distributions/order.h.
const struct node *order_statistics_find(struct builder *builder, const struct node *x,
                                         struct lanes lanes, const struct node *ranks);

// Returns x with its type's largest or smallest value wherever `mask` is false. A NULL mask keeps
// all of x.
const struct node *order_statistics_fill(struct builder *builder, const struct node *x,
                                         const struct node *mask, bool largest);

#endif
