// The generators against Philox's published vectors and the formulas of docs/random.md.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include "kernels/loops.h"
#include "kernels/random.h"

#include <cmocka.h>

enum {
    MOST = 1203
}; // elements: odd, and more than a batch of the loops

static const uint64_t seed = 0x0123456789abcdefU;
// The middle ones cross into the upper word of the counter at 1, 2 and 4 words an element.
static const int64_t firsts[] = {0, (INT64_C(1) << 34) - 601, (INT64_C(1) << 33) - 6,
                                 (INT64_C(1) << 32) - 3, (INT64_C(1) << 48) - MOST};
static const uint64_t largests[] = {
    0, 1, 5, 1000, UINT32_MAX, UINT64_C(1) << 32, 0xfedcba9876543210U, UINT64_MAX};

static uint64_t word(int64_t index) {
    uint32_t words[4] = {(uint32_t)(index / 4), (uint32_t)(index / 4 >> 32), 0, 0};
    philox(words, (uint32_t)seed, (uint32_t)(seed >> 32));
    return words[index % 4];
}

static uint64_t pair(int64_t index) {
    return word(2 * index) | word(2 * index + 1) << 32;
}

// Element `index` as generated CUDA code computes it.
static union element generated(enum generator_kind kind, enum dtype dtype, uint64_t largest,
                               int64_t index) {
    union {
        int64_t i64[4];
        uint32_t u32[4];
        uint64_t u64[4];
        float f32[4];
        double f64[4];
    } out;
    if (kind == GENERATOR_INDEX)
        generate_index_i64(seed, largest, index / 4, out.i64);
    else if (kind == GENERATOR_BITS)
        generate_bits_u32(seed, largest, index / 4, out.u32);
    else if (kind == GENERATOR_INTEGERS)
        generate_integers_u64(seed, largest, index / 4, out.u64);
    else if (kind == GENERATOR_UNIFORM && dtype == DTYPE_FLOAT32)
        generate_uniform_f32(seed, largest, index / 4, out.f32);
    else if (kind == GENERATOR_UNIFORM)
        generate_uniform_f64(seed, largest, index / 4, out.f64);
    else if (dtype == DTYPE_FLOAT32)
        generate_normal_f32(seed, largest, index / 4, out.f32);
    else
        generate_normal_f64(seed, largest, index / 4, out.f64);
    return dtype_element_at(dtype, &out, index % 4);
}

// The vectors are from the file kat_vectors of Random123 (D. E. Shaw Research, BSD-3-Clause).
static void philox_matches_its_known_answers(void **state) {
    (void)state;
    struct {
        uint32_t counter[4], key[2], output[4];
    } vectors[] = {
        {{0, 0, 0, 0}, {0, 0}, {0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}},
        {{0xffffffff, 0xffffffff, 0xffffffff, 0xffffffff},
         {0xffffffff, 0xffffffff},
         {0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}},
        {{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344},
         {0xa4093822, 0x299f31d0},
         {0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}},
    };
    for (size_t i = 0; i < COUNT_OF(vectors); i++) {
        philox(vectors[i].counter, vectors[i].key[0], vectors[i].key[1]);
        assert_memory_equal(vectors[i].counter, vectors[i].output, sizeof vectors[i].output);
    }
}

static void check_integers(int64_t i) {
    for (size_t k = 0; k < COUNT_OF(largests); k++) {
        __uint128_t span = (__uint128_t)largests[k] + 1, scaled = pair(i) * span;
        if (largests[k] > UINT32_MAX)
            scaled = pair(2 * i + 1) * span + (pair(2 * i) * span >> 64);
        assert_int_equal(generated(GENERATOR_INTEGERS, DTYPE_UINT64, largests[k], i).u64,
                         (uint64_t)(scaled >> 64));
    }
}

static void check_normal(double actual, long double u, long double v, int64_t i, double epsilon) {
    long double radius = sqrtl(-2 * logl(u)), angle = 2 * M_PIl * v;
    long double expected = radius * (i % 2 ? sinl(angle) : cosl(angle));
    assert_true(fabsl(actual - expected) <= 2 * epsilon * radius);
}

static void elements_follow_the_formulas(void **state) {
    (void)state;
    for (size_t k = 0; k < COUNT_OF(firsts); k++)
        for (int64_t i = firsts[k]; i < firsts[k] + MOST; i++) {
            int64_t even = i - i % 2;
            assert_int_equal(generated(GENERATOR_INDEX, DTYPE_INT64, 0, i).i64, i);
            assert_int_equal(generated(GENERATOR_BITS, DTYPE_UINT32, 0, i).u32, word(i));
            assert_true(generated(GENERATOR_UNIFORM, DTYPE_FLOAT32, 0, i).f32 ==
                        (float)(word(i) >> 8) * 0x1p-24F);
            assert_true(generated(GENERATOR_UNIFORM, DTYPE_FLOAT64, 0, i).f64 ==
                        (double)(pair(i) >> 11) * 0x1p-53);
            check_integers(i);
            check_normal(generated(GENERATOR_NORMAL, DTYPE_FLOAT32, 0, i).f32,
                         fminf(((float)word(even) + 0.5F) * 0x1p-32F, 1 - 0x1p-24F),
                         (word(even + 1) >> 8 | 1) * 0x1p-24L, i, 0x1p-23);
            check_normal(generated(GENERATOR_NORMAL, DTYPE_FLOAT64, 0, i).f64,
                         (pair(even) >> 11 | 1) * 0x1p-53L, (pair(even + 1) >> 11 | 1) * 0x1p-53L,
                         i, 0x1p-52);
        }
}

static void extreme_words_stay_in_range(void **state) {
    (void)state;
    float narrow[2];
    double wide[2];
    random_normals_f32(0, 0, narrow);
    random_normals_f64(0, 0, wide);
    assert_true(narrow[0] > 6.76 && narrow[0] < 6.77 && narrow[1] > 0);
    assert_true(wide[0] > 8.57 && wide[0] < 8.58 && wide[1] > 0);
    random_normals_f32(UINT32_MAX, UINT32_MAX, narrow);
    random_normals_f64(UINT64_MAX, UINT64_MAX, wide);
    assert_true(narrow[0] > 0 && narrow[1] < 0 && wide[0] > 0 && wide[1] < 0);
    assert_true(random_fraction_f32(UINT32_MAX) == 1 - 0x1p-24F);
    assert_true(random_fraction_f64(UINT64_MAX) == 1 - 0x1p-53);
    assert_int_equal(random_narrow_integer(UINT64_MAX, UINT32_MAX), UINT32_MAX);
    assert_int_equal(random_wide_integer(UINT64_MAX, UINT64_MAX, UINT64_MAX), UINT64_MAX);
}

static uint64_t hash_of_normals(enum dtype dtype) {
    uint64_t hash = 0;
    for (int64_t i = 0; i < 100000; i++)
        hash = (hash ^ hash >> 29 ^ generated(GENERATOR_NORMAL, dtype, 0, i).u64) * 0x100000001b3U;
    return hash;
}

// A failure here means that users' seeds give other numbers than they did. If the logarithm or the
// sine has to change, keep the old one for the generators.
static void normals_never_change(void **state) {
    (void)state;
    assert_int_equal(hash_of_normals(DTYPE_FLOAT32), 0xd076e18c948f7721U);
    assert_int_equal(hash_of_normals(DTYPE_FLOAT64), 0x7f2224ebc9214540U);
}

static void check_loop(struct generator generator, enum dtype dtype, int64_t first, size_t count) {
    enum {
        GUARD = 9,
        SENTINEL = 0xa5
    };
    static uint64_t expected[MOST + 2 * GUARD], actual[COUNT_OF(expected)];
    size_t size = dtypes[dtype].size;
    memset(expected, SENTINEL, sizeof expected);
    for (size_t i = 0; i < count; i++) {
        union element element =
            generated(generator.kind, dtype, generator.largest, first + (int64_t)i);
        memcpy((char *)(expected + GUARD) + i * size, &element, size);
    }
    for (enum simd_level level = SIMD_BASELINE; level <= simd_level(); level++) {
        memset(actual, SENTINEL, sizeof actual);
        loop_generate_at(level, &generator, dtype, actual + GUARD, first, count);
        assert_memory_equal(actual, expected, sizeof actual);
    }
}

static void loops_match_the_groups(void **state) {
    (void)state;
    static const size_t counts[] = {0, 1, 2, 4, 5, 31, MOST};
    for (size_t i = 0; i < COUNT_OF(firsts); i++)
        for (size_t j = 0; j < COUNT_OF(counts); j++) {
            int64_t first = firsts[i];
            size_t count = counts[j];
            check_loop((struct generator){GENERATOR_INDEX, seed, 0}, DTYPE_INT64, first, count);
            check_loop((struct generator){GENERATOR_BITS, seed, 0}, DTYPE_UINT32, first, count);
            for (size_t k = 0; k < COUNT_OF(largests); k++)
                check_loop((struct generator){GENERATOR_INTEGERS, seed, largests[k]}, DTYPE_UINT64,
                           first, count);
            for (enum dtype dtype = DTYPE_FLOAT32; dtype <= DTYPE_FLOAT64; dtype++) {
                check_loop((struct generator){GENERATOR_UNIFORM, seed, 0}, dtype, first, count);
                check_loop((struct generator){GENERATOR_NORMAL, seed, 0}, dtype, first, count);
            }
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(philox_matches_its_known_answers),
        cmocka_unit_test(elements_follow_the_formulas),
        cmocka_unit_test(extreme_words_stay_in_range),
        cmocka_unit_test(normals_never_change),
        cmocka_unit_test(loops_match_the_groups),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
