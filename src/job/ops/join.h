// Joining arrays along an axis, for the operations that are built from that.
#ifndef GPUBATCH_JOB_OPS_JOIN_H
#define GPUBATCH_JOB_OPS_JOIN_H

#include "graph/builder.h"

// There is at least one part. They have one type, and shapes that differ on `axis` alone. The list
// is overwritten.
const struct node *join_arrays(struct builder *builder, const struct node *parts[], size_t count,
                               int axis);

#endif
