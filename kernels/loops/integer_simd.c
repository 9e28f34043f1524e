// This file builds the loops of the scalar functions on booleans and integers.
#include "kernels/loops/builds.h"
#include "kernels/scalar.h"

#define COLUMN(boolean, integer, real, complex) boolean
#define T uint8_t
#define SUFFIX _bool
#include "kernels/loops/scalar_template.h"

#undef COLUMN
#define COLUMN(boolean, integer, real, complex) integer
#define TEMPLATE "kernels/loops/scalar_template.h"
#include "kernels/loops/each_integer.h"

void SIMD_NAME(integer_loop)(enum scalar_op op, enum dtype operand, void *result,
                             const void *const operands[], size_t count) {
    static typed_scalar_loop *const loops[DTYPE_COUNT] = {
        [DTYPE_BOOL] = scalar_loop_bool,  [DTYPE_INT8] = scalar_loop_i8,
        [DTYPE_INT16] = scalar_loop_i16,  [DTYPE_INT32] = scalar_loop_i32,
        [DTYPE_INT64] = scalar_loop_i64,  [DTYPE_UINT8] = scalar_loop_u8,
        [DTYPE_UINT16] = scalar_loop_u16, [DTYPE_UINT32] = scalar_loop_u32,
        [DTYPE_UINT64] = scalar_loop_u64,
    };
    loops[operand](op, result, operands, count);
}
