// This routine picks entries from the middle axis of a table (outer, length, inner), giving (outer,
// picks, inner).
#ifndef GPUBATCH_KERNELS_JOINS_TAKE_H
#define GPUBATCH_KERNELS_JOINS_TAKE_H

#include "kernels/routine.h"

struct take {
    int64_t outer, length, inner, picks;
};

// Input 0 is the table, and input 1 the int64 indices. Whichever has the result's axis 0 streams
// (the indices if `outer` is 1), and the other is whole. An index out of range picks entry 0.
struct routine take_routine(enum dtype dtype, struct take take);
// Returns whether a routine is a take whose table is whole, and if so fills `take`.
bool take_needs_whole_table(const struct routine *routine, struct take *take);

#endif
