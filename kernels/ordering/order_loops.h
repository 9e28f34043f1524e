// This header declares the CPU's loops for sort and argtopk, which kernels/ordering/order_simd.c
// exports.
#ifndef GPUBATCH_KERNELS_ORDERING_ORDER_LOOPS_H
#define GPUBATCH_KERNELS_ORDERING_ORDER_LOOPS_H

#include "base/shape.h"
#include "kernels/ordering/blocks.h"
#include "kernels/simd.h"

// Sort needs scratch for one row. Argtopk needs two lists of candidates, each a key and a uint32.
typedef void order_loop(const struct routine_call *call, size_t element_bytes);

SIMD_DECLARE(order_loop, sort_loop);
SIMD_DECLARE(order_loop, argtopk_loop);

// Returns the length of a list of candidates. Sorting a full one frees at least half of it, so time
// stays linear.
static inline int64_t candidate_capacity(const int64_t sizes[ROUTINE_SIZES]) {
    return min_int64(2 * sizes[ORDER_KEPT] + 256, sizes[ORDER_LONGEST]);
}

#endif
