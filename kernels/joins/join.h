// This routine lays arrays side by side: part i, taken as (outer, widths[i]), fills the next
// columns of the result (outer, sum of the widths).
//
// The files of this folder:
//   join.h, .c, .cuh  the routine behind concatenate, stack and pad, and its kernel
//   take.h, .c, .cuh  the routine behind take, and its kernel; take_entry.h finds each entry
//   elements.h        elements as plain bytes, which both copy
#ifndef GPUBATCH_KERNELS_JOINS_JOIN_H
#define GPUBATCH_KERNELS_JOINS_JOIN_H

#include "kernels/routine.h"

// The routine's sizes are the columns at which the parts end, so new lengths need no new kernel.
#define MAX_JOINED_PARTS ROUTINE_SIZES

// Returns the routine that joins `count` parts, none of width 0. With an `outer` of 1 each element
// is a row, so that the parts stream one after the other.
struct routine join_routine(enum dtype dtype, int64_t outer, const int64_t widths[], int count);

#endif
