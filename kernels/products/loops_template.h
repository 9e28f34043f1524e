// This template defines the CPU's products for one type. loops_simd.c defines T, SUFFIX and, if the
// instruction set has a multiply-add for vectors of T, FUSED. Lanes are always different results,
// never different terms.

#include "kernels/products/chain_template.h"
#include "kernels/products/window_template.h"

#define VECTOR NAME(vector)
#define LANES (VECTOR_BYTES / (int)sizeof(T))

typedef T VECTOR __attribute__((vector_size(VECTOR_BYTES)));

PORTABLE VECTOR NAME(load)(const T *from) {
    VECTOR loaded;
    memcpy(&loaded, from, sizeof loaded);
    return loaded;
}

PORTABLE void NAME(store)(T *to, VECTOR values) {
    memcpy(to, &values, sizeof values);
}

PORTABLE VECTOR NAME(add_scaled)(VECTOR sums, T scale, VECTOR values) {
#ifdef FUSED
    // Subtracting zero changes no number, and compiles to a broadcast.
    return FUSED(scale - (VECTOR){0}, values, sums);
#else
    for (int lane = 0; lane < LANES; lane++)
        sums[lane] = multiply_add(scale, values[lane], sums[lane]);
    return sums;
#endif
}

#include "kernels/products/convolution_template.h"
#include "kernels/products/matrix_template.h"

#undef T
#undef SUFFIX
#undef FUSED
