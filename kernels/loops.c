#include "kernels/loops.h"

#include <string.h>

#include "kernels/loops/builds.h"

static const struct build {
    any_scalar_loop *integers, *floats, *complexes;
    any_cast_loop *cast;
    any_generate_loop *generate;
} builds[] = {
    [SIMD_BASELINE] = {integer_loop_baseline, float_loop_baseline, complex_loop_baseline,
                       cast_loop_baseline, generate_loop_baseline},
#ifdef __x86_64__
    [SIMD_AVX2] = {integer_loop_avx2, float_loop_avx2, complex_loop_avx2, cast_loop_avx2,
                   generate_loop_avx2},
    [SIMD_AVX512] = {integer_loop_avx512, float_loop_avx512, complex_loop_avx512, cast_loop_avx512,
                     generate_loop_avx512},
#endif
};

void loop_scalar_at(enum simd_level level, enum scalar_op op, enum dtype operand, void *result,
                    const void *const operands[], size_t count) {
    const struct build *build = &builds[level];
    if (operand == DTYPE_FLOAT16) // float16 comes here only to have its bytes swapped
        build->integers(op, DTYPE_UINT16, result, operands, count);
    else if (dtypes[operand].kind == KIND_FLOAT)
        build->floats(op, operand, result, operands, count);
    else if (dtypes[operand].kind == KIND_COMPLEX)
        build->complexes(op, operand, result, operands, count);
    else
        build->integers(op, operand, result, operands, count);
}

void loop_cast_at(enum simd_level level, enum dtype from, enum dtype to, void *result,
                  const void *operand, size_t count) {
    if (count > 0)
        builds[level].cast(from, to, result, operand, count);
}

void loop_generate_at(enum simd_level level, const struct generator *generator, enum dtype dtype,
                      void *result, int64_t first, size_t count) {
    size_t size = dtypes[dtype].size;
    for (size_t done = 0, step; done < count; done += step) {
        char *next = (char *)result + done * size;
        int64_t index = first + (int64_t)done;
        size_t skipped = (size_t)(index % 4), left = count - done;
        if (skipped == 0 && left >= 4) {
            step = left - left % 4;
            builds[level].generate(generator, dtype, next, index / 4, step / 4);
        } else { // an end of the range cuts this group of four
            union element group[4];
            step = left < 4 - skipped ? left : 4 - skipped;
            builds[level].generate(generator, dtype, group, index / 4, 1);
            memcpy(next, (char *)group + skipped * size, step * size);
        }
    }
}

void loop_scalar(enum scalar_op op, enum dtype operand, void *result, const void *const operands[],
                 size_t count) {
    loop_scalar_at(simd_level(), op, operand, result, operands, count);
}

void loop_cast(enum dtype from, enum dtype to, void *result, const void *operand, size_t count) {
    loop_cast_at(simd_level(), from, to, result, operand, count);
}

void loop_generate(const struct generator *generator, enum dtype dtype, void *result, int64_t first,
                   size_t count) {
    loop_generate_at(simd_level(), generator, dtype, result, first, count);
}
