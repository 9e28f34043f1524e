// This routine computes the reductions that keep axis 0. Each row, taken as an array (reduced,
// inner), gives `inner` results, with the bits that a reduction of the same elements over axis 0
// has.
#ifndef GPUBATCH_KERNELS_REDUCE_ROWS_H
#define GPUBATCH_KERNELS_REDUCE_ROWS_H

#include "kernels/routine.h"

struct row_reduction {
    enum reduction_kind kind;
    int64_t reduced, inner, ddof;
    // If `counted` is set, input 1, int64 and shaped like the result, replaces `reduced` as count.
    // The elements that it leaves out must be zeros.
    bool counted;
    bool reports_overflow; // the result is whether the integer sum does not fit 64 bits
};

struct routine row_reduction_routine(struct row_reduction reduction, int64_t rows,
                                     enum dtype operand, enum dtype result);

#endif
