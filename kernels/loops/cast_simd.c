// This file builds the loops of the casts.
#include "kernels/loops/builds.h"
#include "kernels/scalar_complex.h"

#define T uint8_t
#define SUFFIX _bool
#include "kernels/loops/cast_template.h"

#define TEMPLATE "kernels/loops/cast_template.h"
#include "kernels/loops/each_integer.h"

#define T float
#define SUFFIX _f32
#include "kernels/loops/cast_template.h"

#define T double
#define SUFFIX _f64
#include "kernels/loops/cast_template.h"

#define PAIR(from, to) (DTYPE_COUNT * (from) + (to))

static void cast_storage(enum dtype from, enum dtype to, void *restrict result,
                         const void *restrict operand, size_t count) {
    switch (PAIR(from, to)) {
    case PAIR(DTYPE_FLOAT16, DTYPE_FLOAT32):
        for (size_t i = 0; i < count; i++)
            ((float *)result)[i] = cast_f16_f32(((const uint16_t *)operand)[i]);
        break;
    case PAIR(DTYPE_FLOAT16, DTYPE_FLOAT64):
        for (size_t i = 0; i < count; i++)
            ((double *)result)[i] = cast_f16_f64(((const uint16_t *)operand)[i]);
        break;
    case PAIR(DTYPE_BFLOAT16, DTYPE_FLOAT32):
        for (size_t i = 0; i < count; i++)
            ((float *)result)[i] = cast_bf16_f32(((const uint16_t *)operand)[i]);
        break;
    case PAIR(DTYPE_BFLOAT16, DTYPE_FLOAT64):
        for (size_t i = 0; i < count; i++)
            ((double *)result)[i] = cast_bf16_f64(((const uint16_t *)operand)[i]);
        break;
    case PAIR(DTYPE_FLOAT32, DTYPE_FLOAT16):
        for (size_t i = 0; i < count; i++)
            ((uint16_t *)result)[i] = cast_f32_f16(((const float *)operand)[i]);
        break;
    case PAIR(DTYPE_FLOAT32, DTYPE_BFLOAT16):
        for (size_t i = 0; i < count; i++)
            ((uint16_t *)result)[i] = cast_f32_bf16(((const float *)operand)[i]);
        break;
    case PAIR(DTYPE_FLOAT64, DTYPE_FLOAT16):
        for (size_t i = 0; i < count; i++)
            ((uint16_t *)result)[i] = cast_f64_f16(((const double *)operand)[i]);
        break;
    case PAIR(DTYPE_FLOAT64, DTYPE_BFLOAT16):
        for (size_t i = 0; i < count; i++)
            ((uint16_t *)result)[i] = cast_f64_bf16(((const double *)operand)[i]);
        break;
    default:
        abort();
    }
}

// Runs the casts that read both parts of a complex number.
static void cast_whole_complex(enum dtype from, enum dtype to, void *restrict result,
                               const void *restrict operand, size_t count) {
    switch (PAIR(from, to)) {
    case PAIR(DTYPE_COMPLEX64, DTYPE_BOOL):
        for (size_t i = 0; i < count; i++)
            ((uint8_t *)result)[i] = cast_c64_bool(((const complex64 *)operand)[i]);
        break;
    case PAIR(DTYPE_COMPLEX128, DTYPE_BOOL):
        for (size_t i = 0; i < count; i++)
            ((uint8_t *)result)[i] = cast_c128_bool(((const complex128 *)operand)[i]);
        break;
    case PAIR(DTYPE_COMPLEX64, DTYPE_COMPLEX128):
        for (size_t i = 0; i < count; i++)
            ((complex128 *)result)[i] = cast_c64_c128(((const complex64 *)operand)[i]);
        break;
    case PAIR(DTYPE_COMPLEX128, DTYPE_COMPLEX64):
        for (size_t i = 0; i < count; i++)
            ((complex64 *)result)[i] = cast_c128_c64(((const complex128 *)operand)[i]);
        break;
    default:
        abort();
    }
}

static void cast_real(enum dtype from, enum dtype to, void *result, const void *operand,
                      size_t count) {
    static void (*const loops[DTYPE_COUNT])(enum dtype, void *, const void *, size_t) = {
        [DTYPE_BOOL] = cast_loop_bool,   [DTYPE_INT8] = cast_loop_i8,
        [DTYPE_INT16] = cast_loop_i16,   [DTYPE_INT32] = cast_loop_i32,
        [DTYPE_INT64] = cast_loop_i64,   [DTYPE_UINT8] = cast_loop_u8,
        [DTYPE_UINT16] = cast_loop_u16,  [DTYPE_UINT32] = cast_loop_u32,
        [DTYPE_UINT64] = cast_loop_u64,  [DTYPE_FLOAT32] = cast_loop_f32,
        [DTYPE_FLOAT64] = cast_loop_f64,
    };
    loops[from](to, result, operand, count);
}

static void cast_real_part(enum dtype from, enum dtype to, char *result, const char *operand,
                           size_t count) {
    enum {
        BATCH = 256
    };
    union {
        float f32[BATCH];
        double f64[BATCH];
    } parts;
    for (size_t done = 0; done < count; done += BATCH) {
        size_t batch = count - done < BATCH ? count - done : BATCH;
        const void *numbers = operand + done * dtypes[from].size;
        SIMD_NAME(complex_loop)(SCALAR_REAL, from, &parts, &numbers, batch);
        cast_real(dtype_real_part(from), to, result + done * dtypes[to].size, &parts, batch);
    }
}

void SIMD_NAME(cast_loop)(enum dtype from, enum dtype to, void *result, const void *operand,
                          size_t count) {
    if (from == to)
        memcpy(result, operand, count * dtypes[to].size);
    else if (from >= DTYPE_FLOAT16 || to >= DTYPE_FLOAT16)
        cast_storage(from, to, result, operand, count);
    else if (dtypes[from].kind != KIND_COMPLEX)
        cast_real(from, to, result, operand, count);
    else if (to == DTYPE_BOOL || dtypes[to].kind == KIND_COMPLEX)
        cast_whole_complex(from, to, result, operand, count);
    else
        cast_real_part(from, to, result, operand, count);
}
