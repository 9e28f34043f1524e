// These routines make running sums. Each is a walk over runs (kernels/ordering/cumsum_runs.h); they
// differ in where the runs lie, what they start from, and which sums they keep.
//
// A scan that is cut into blocks needs carries: the running sums at the end of every whole block,
// as an array (groups, length / block, columns). Integers get them from a scan of the blocks'
// totals. Floats must be added in order, so they get them from a chain of stretches.
#ifndef GPUBATCH_KERNELS_ORDERING_CUMSUM_H
#define GPUBATCH_KERNELS_ORDERING_CUMSUM_H

#include "kernels/routine.h"

// A scan sums an array (groups, length, columns) along its middle axis. A step is one index of that
// axis in one group.
struct cumsum_scan {
    enum dtype dtype; // a 64-bit integer, float or complex type
    int64_t groups, length, columns;
    int64_t block; // steps in a block; it must divide `length` if there are several groups
    bool whole;    // input 0 is stored, not streamed
};

// Returns the routine that gives all running sums. Input 1 has the carries, unless `block` is
// `length`.
struct routine cumsum_routine(struct cumsum_scan scan);
// Returns the routine that gives the total of every whole block, for integers.
struct routine cumsum_totals_routine(struct cumsum_scan scan);
// Returns the routine that gives the carries of a stretch: `count` blocks of each group, from block
// `first` on. Input 1 is the stretch before it, which has `before` blocks, or 0 if there is none.
struct routine cumsum_stretch_routine(struct cumsum_scan scan, int64_t first, int64_t count,
                                      int64_t before);
// Tells whether the routine is a scan that is cut into blocks.
bool cumsum_is_cut(const struct routine *routine);

#endif
