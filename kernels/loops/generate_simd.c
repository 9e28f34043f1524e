// This file builds the loops of the generators: first a batch of the seed's stream, then the
// formulas of kernels/random.h over it.
#ifdef __AVX2__
#include <immintrin.h>
#endif

#include "kernels/loops/builds.h"
#include "kernels/random.h"

// A batch is 4 KiB, which stays in the first-level cache between the two passes.
enum {
    BATCH_BLOCKS = 256,
};

union batch {
    uint32_t words[4 * BATCH_BLOCKS];
    uint64_t pairs[2 * BATCH_BLOCKS];
};

#ifdef __AVX2__

// Fills a batch four blocks at a time, so up to three more than asked for. Each word sits in the
// low half of a 64-bit lane, where vpmuludq reads it, and the upper half may hold anything. GCC's
// own vectorisation packs the words and shuffles them in every round, and takes 2.7 ns a word to
// 1.0.
static void fill_batch(union batch *batch, uint64_t seed, int64_t first_block, size_t blocks) {
    // Unpacking works within halves of a register, which puts these lanes back in order.
    __m256i counters = _mm256_set1_epi64x(first_block) + _mm256_setr_epi64x(0, 2, 1, 3);
    for (size_t block = 0; block < blocks; block += 4, counters += 4) {
        __m256i words[4] = {counters, _mm256_srli_epi64(counters, 32)};
        uint32_t key_low = (uint32_t)seed, key_high = (uint32_t)(seed >> 32);
        UNROLL
        for (int step = 0; step < PHILOX_ROUNDS; step++) {
            __m256i first = _mm256_mul_epu32(words[0], _mm256_set1_epi64x(PHILOX_MULTIPLIER_0));
            __m256i second = _mm256_mul_epu32(words[2], _mm256_set1_epi64x(PHILOX_MULTIPLIER_2));
            words[0] = _mm256_srli_epi64(second, 32) ^ (words[1] ^ _mm256_set1_epi64x(key_low));
            words[1] = second;
            words[2] = _mm256_srli_epi64(first, 32) ^ (words[3] ^ _mm256_set1_epi64x(key_high));
            words[3] = first;
            key_low += PHILOX_STEP_LOW;
            key_high += PHILOX_STEP_HIGH;
        }
        __m256i low = _mm256_blend_epi32(words[0], _mm256_slli_epi64(words[1], 32), 0xaa);
        __m256i high = _mm256_blend_epi32(words[2], _mm256_slli_epi64(words[3], 32), 0xaa);
        __m256i *out = (__m256i *)&batch->words[4 * block];
        _mm256_storeu_si256(out, _mm256_unpacklo_epi64(low, high));
        _mm256_storeu_si256(out + 1, _mm256_unpackhi_epi64(low, high));
    }
}

#else

static void fill_batch(union batch *batch, uint64_t seed, int64_t first_block, size_t blocks) {
    for (size_t block = 0; block < blocks; block++)
        random_words(seed, first_block + (int64_t)block, &batch->words[4 * block]);
}

#endif

static void shape_f32(enum generator_kind kind, const union batch *batch, float *restrict result,
                      size_t count) {
    if (kind == GENERATOR_UNIFORM)
        for (size_t i = 0; i < count; i++)
            result[i] = random_fraction_f32(batch->words[i]);
    else
        for (size_t i = 0; i < count; i += 2)
            random_normals_f32(batch->words[i], batch->words[i + 1], result + i);
}

static void shape_f64(enum generator_kind kind, const union batch *batch, double *restrict result,
                      size_t count) {
    if (kind == GENERATOR_UNIFORM)
        for (size_t i = 0; i < count; i++)
            result[i] = random_fraction_f64(batch->pairs[i]);
    else
        for (size_t i = 0; i < count; i += 2)
            random_normals_f64(batch->pairs[i], batch->pairs[i + 1], result + i);
}

static void shape_integers(uint64_t largest, const union batch *batch, uint64_t *restrict result,
                           size_t count) {
    if (random_integer_is_wide(largest))
        for (size_t i = 0; i < count; i++)
            result[i] = random_wide_integer(batch->pairs[2 * i], batch->pairs[2 * i + 1], largest);
    else
        for (size_t i = 0; i < count; i++)
            result[i] = random_narrow_integer(batch->pairs[i], (uint32_t)largest);
}

static void generate_random(const struct generator *generator, enum dtype dtype, char *result,
                            int64_t first_group, size_t groups) {
    bool wide = generator->kind == GENERATOR_INTEGERS && random_integer_is_wide(generator->largest);
    size_t group_blocks = wide ? 4 : dtypes[dtype].size / sizeof(uint32_t);
    size_t most = BATCH_BLOCKS / group_blocks;
    union batch batch = {0};
    for (size_t done = 0; done < groups; done += most) {
        size_t step = groups - done < most ? groups - done : most;
        void *next = result + 4 * done * dtypes[dtype].size;
        fill_batch(&batch, generator->seed, (first_group + (int64_t)done) * (int64_t)group_blocks,
                   step * group_blocks);
        if (generator->kind == GENERATOR_BITS)
            memcpy(next, &batch, 4 * step * sizeof(uint32_t));
        else if (generator->kind == GENERATOR_INTEGERS)
            shape_integers(generator->largest, &batch, next, 4 * step);
        else if (dtype == DTYPE_FLOAT32)
            shape_f32(generator->kind, &batch, next, 4 * step);
        else
            shape_f64(generator->kind, &batch, next, 4 * step);
    }
}

void SIMD_NAME(generate_loop)(const struct generator *generator, enum dtype dtype, void *result,
                              int64_t first_group, size_t groups) {
    if (generator->kind == GENERATOR_INDEX)
        for (size_t i = 0; i < 4 * groups; i++)
            ((int64_t *)result)[i] = 4 * first_group + (int64_t)i;
    else
        generate_random(generator, dtype, result, first_group, groups);
}
