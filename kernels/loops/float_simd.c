// This file builds the loops of the scalar functions on real floats.
#include "kernels/loops/builds.h"
#include "kernels/scalar_complex.h"

#define COLUMN(boolean, integer, real, complex) real

#define T float
#define SUFFIX _f32
#define COMPOSED complex64
#include "kernels/loops/scalar_template.h"

#define T double
#define SUFFIX _f64
#define COMPOSED complex128
#include "kernels/loops/scalar_template.h"

void SIMD_NAME(float_loop)(enum scalar_op op, enum dtype operand, void *result,
                           const void *const operands[], size_t count) {
    static typed_scalar_loop *const loops[DTYPE_COUNT] = {
        [DTYPE_FLOAT32] = scalar_loop_f32,
        [DTYPE_FLOAT64] = scalar_loop_f64,
    };
    loops[operand](op, result, operands, count);
}
