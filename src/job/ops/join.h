// Joining arrays along an axis is what concatenate and stack do, and what other operations are
// built from.
#ifndef GPUBATCH_JOB_OPS_JOIN_H
#define GPUBATCH_JOB_OPS_JOIN_H

#include "graph/builder.h"

// Joins one or more parts, which have one type and shapes that differ on `axis` alone. It
// overwrites the list.
const struct node *join_arrays(struct builder *builder, const struct node *parts[], size_t count,
                               int axis);

#endif
