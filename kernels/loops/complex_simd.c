// This file builds the loops of the scalar functions on complex numbers.
#include "kernels/loops/builds.h"
#include "kernels/scalar_complex.h"

#define COLUMN(boolean, integer, real, complex) complex

#define T complex64
#define SUFFIX _c64
#define PART float
#include "kernels/loops/scalar_template.h"

#define T complex128
#define SUFFIX _c128
#define PART double
#include "kernels/loops/scalar_template.h"

void SIMD_NAME(complex_loop)(enum scalar_op op, enum dtype operand, void *result,
                             const void *const operands[], size_t count) {
    static typed_scalar_loop *const loops[DTYPE_COUNT] = {
        [DTYPE_COMPLEX64] = scalar_loop_c64,
        [DTYPE_COMPLEX128] = scalar_loop_c128,
    };
    loops[operand](op, result, operands, count);
}
