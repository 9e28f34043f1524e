// Taking picks along one axis by an array of indices. It serves take, table[i] and wide padding.
#ifndef GPUBATCH_JOB_OPS_TAKE_H
#define GPUBATCH_JOB_OPS_TAKE_H

#include "job/language/value.h"

// Picks from `table` along `axis`. `indices` is an array or, on axis 0, a selection, which makes
// the result a selection too. Negative indices count from the end, and one out of range makes the
// run invalid.
struct value take_by_indices(struct builder *builder, const struct node *table,
                             struct value indices, int axis);

#endif
