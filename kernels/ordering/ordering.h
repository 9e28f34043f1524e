// The routines that order or accumulate the elements of each row. All but cumsum take real types
// only, in the contract's order: -0.0 below 0.0, every NaN largest, ties by position.
#ifndef GPUBATCH_KERNELS_ORDERING_ORDERING_H
#define GPUBATCH_KERNELS_ORDERING_ORDERING_H

#include "kernels/routine.h"

// Of argtopk_routine, which keeps positions within a block in 32 bits.
#define MAX_TOP_BLOCK (INT64_C(1) << 30)

// Rows of `length` elements, each cut into `blocks` parts whose lengths differ by one at most.
// Every part has at least k elements, and is a row of the routine.
struct top_blocks {
    int64_t rows, length, blocks, k;
};

struct routine sort_routine(int64_t rows, int64_t length, enum dtype dtype);
// Each block's k largest elements, largest first, as int64 indices into its row.
struct routine argtopk_routine(struct top_blocks top, enum dtype operand);
// The elements of input 0 at the indices in input 1, which argtopk_routine made.
struct routine pick_routine(struct top_blocks top, enum dtype dtype);
// For 64-bit integers, floats and complex numbers.
struct routine cumsum_routine(int64_t rows, int64_t length, enum dtype dtype);

#endif
