// These routines order the elements of each row. They take real types only, in this order: -0.0
// below 0.0, every NaN largest, ties by position.
//
// The files of this folder:
//   order.c             sort, argtopk and pick: which kernels serve which sizes
//     blocks.h          where a row's blocks lie, on host and device
//     key_template.h    elements as unsigned keys, on host and device
//     sort.cuh          the merge sort, which also serves argtopk of a large k
//     filter.cuh        argtopk of a small k
//     pick.cuh          the elements at argtopk's indices
//     order_loops.h     the CPU's loops, which order_simd.c builds from loop_template.h
//   cumsum.h, .c, .cuh  running sums
//     cumsum_runs.h     where their runs lie, on host and device
//     cumsum_template.h the CPU's loops
#ifndef GPUBATCH_KERNELS_ORDERING_ORDERING_H
#define GPUBATCH_KERNELS_ORDERING_ORDERING_H

#include "kernels/routine.h"

// No block of ordering_argtopk_routine is longer, since it keeps positions within a block in 32
// bits.
#define MAX_TOP_BLOCK (INT64_C(1) << 30)

// Each row has `length` elements, and is cut into `blocks` parts whose lengths differ by one at
// most. Every part has at least k elements, and is a row of the routine.
struct top_blocks {
    int64_t rows, length, blocks, k;
};

struct routine ordering_sort_routine(int64_t rows, int64_t length, enum dtype dtype);
// Returns the routine that gives each block's k largest elements, largest first, as int64 indices
// into its row.
struct routine ordering_argtopk_routine(struct top_blocks top, enum dtype operand);
// Returns the routine that gives the elements of input 0 at the indices in input 1, which
// ordering_argtopk_routine made.
struct routine ordering_pick_routine(struct top_blocks top, enum dtype dtype);

#endif
