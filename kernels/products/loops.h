// This header lists the CPU's loops for the products, which are built once per instruction set.
#ifndef GPUBATCH_KERNELS_PRODUCTS_LOOPS_H
#define GPUBATCH_KERNELS_PRODUCTS_LOOPS_H

#include "base/dtype.h"
#include "kernels/routine_call.h"
#include "kernels/simd.h"

// A matrix product packs a panel of b into scratch, sized for the second-level cache. Its columns
// are in strips of two vectors.
#define PANEL_TERMS 256
#define PANEL_WIDTH_BYTES 1024
#define MAX_STRIP_BYTES 128
// The maxima of groups pack this many rows of a instead.
#define PACKED_ROWS 128

// The arrays are indexed by element type, and filled for the types of kernels/products/terms.h.
struct product_loops {
    void (*multiply[DTYPE_COUNT])(const struct routine_call *call);
    void (*convolve[DTYPE_COUNT])(const struct routine_call *call);
    // These two run the routines of kernels/products/shortlist.h.
    void (*find_group_maxima)(const struct routine_call *call);
    void (*multiply_groups)(const struct routine_call *call);
};

SIMD_DECLARE(const struct product_loops, product_loops);

#endif
