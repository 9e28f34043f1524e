// Lays arrays side by side: part i, taken as (outer, widths[i]), fills the next columns of the
// result (outer, sum of the widths).
#ifndef GPUBATCH_KERNELS_JOINS_JOIN_H
#define GPUBATCH_KERNELS_JOINS_JOIN_H

#include "kernels/routine.h"

// The routine's sizes are the columns at which the parts end, so new lengths need no new kernel.
#define MAX_JOINED_PARTS ROUTINE_SIZES

// No width is 0. With an `outer` of 1 each element is a row, so that the parts stream one after
// the other.
struct routine join_routine(enum dtype dtype, int64_t outer, const int64_t widths[], int count);

#endif
