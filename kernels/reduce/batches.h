// This header declares the CPU's SIMD loops for reductions within rows (kernels/reduce/rows.h).
// They take a batch of neighbouring cells side by side, and keep no states.
//
// Measured on one AVX2 core of an AMD EPYC, in CPU milliseconds for a whole run over a file of 2^23
// elements: with these loops, with exact sums for every cell (version 0.2.0), and with NumPy.
//   elements in a group        2                 64              2,000
//   std of float64       143, 4388, 350      43, 381, 46      41, 77, 93
//   std of float32        81, 1705, 259      35, 181, 28      25, 88, 57
//   mean of float64       65,  633, 110      24, 139, 19      21, 34, 19
//   max of int16          49,  140, 124      12,  63,  9      11, 29,  5
#ifndef GPUBATCH_KERNELS_REDUCE_BATCHES_H
#define GPUBATCH_KERNELS_REDUCE_BATCHES_H

#include "kernels/reduce/row_cells.h"

enum {
    BATCH_CELLS = 64,
    // In rows of this many cells or more, a batch stays within one row, so that it loads vectors.
    WIDE_ROW_CELLS = 16,
};

// Reduces `count` cells from `first` on. Returns a bit for each cell
// whose estimate proved nothing; the caller must compute those exactly.
typedef uint64_t batch_reducer(const struct routine_call *call, struct cell_rule rule,
                               int64_t first, int count);

#endif
