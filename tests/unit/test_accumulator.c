// Exact states against MPFR, at counts that no job in a test could reach: merging a state with a
// copy of itself doubles its count, up to the limit of 2^48.
#include <float.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <mpfr.h>

#include "kernels/loops.h"
#include "kernels/reduce/columns.h"

#include <cmocka.h>

enum {
    VALUES = 8,
    // Holds every sum of squares, times a count, exactly.
    PRECISION = 4600,
};

static uint64_t random_word(void) {
    static uint64_t state = 1;
    state += 0x9e3779b97f4a7c15U;
    uint64_t word = (state ^ state >> 30) * 0xbf58476d1ce4e5b9U;
    return word ^ word >> 27;
}

struct sample {
    enum dtype dtype;
    union element wide[VALUES / 2]; // VALUES words
    int doublings;
};

static void accumulate(const struct sample *sample, enum reduction_kind kind, uint64_t *total) {
    struct accumulator accumulator = accumulator_for(kind, sample->dtype, 1);
    uint64_t copy[MAX_SQUARES_WORDS] = {0};
    void *partials = malloc(columns_bytes(&accumulator, VALUES));
    assert_non_null(partials);
    struct columns columns;
    columns_begin(&columns, &accumulator, copy, partials, 0, VALUES);
    columns_add(&columns, sample->wide, VALUES);
    columns_end(&columns);
    free(partials);
    for (int i = 0; i <= sample->doublings; i++) {
        accumulator_merge(&accumulator, total, copy);
        memcpy(copy, total, accumulator_bytes(&accumulator));
    }
}

static void true_value(mpfr_t result, const struct sample *sample, enum reduction_kind kind) {
    mpfr_t value, squares;
    mpfr_inits2(PRECISION, value, squares, (mpfr_ptr)NULL);
    mpfr_set_zero(result, 1);
    mpfr_set_zero(squares, 1);
    for (int i = 0; i < VALUES; i++) {
        union element element = dtype_element_at(DTYPE_UINT64, sample->wide, i);
        if (wide_type_of(sample->dtype) == WIDE_FLOAT)
            mpfr_set_d(value, element.f64, MPFR_RNDN);
        else if (wide_type_of(sample->dtype) == WIDE_SIGNED)
            mpfr_set_si(value, element.i64, MPFR_RNDN);
        else
            mpfr_set_ui(value, element.u64, MPFR_RNDN);
        mpfr_add(result, result, value, MPFR_RNDN);
        mpfr_fma(squares, value, value, squares, MPFR_RNDN);
    }
    unsigned long count = (unsigned long)VALUES << sample->doublings;
    if (kind == REDUCE_MEAN) {
        mpfr_div_ui(result, result, VALUES, MPFR_RNDN);
    } else { // with ddof = 1
        mpfr_sqr(result, result, MPFR_RNDN);
        mpfr_div_ui(result, result, VALUES, MPFR_RNDN);
        mpfr_sub(result, squares, result, MPFR_RNDN);
        mpfr_mul_2si(result, result, sample->doublings, MPFR_RNDN);
        mpfr_div_ui(result, result, count - 1, MPFR_RNDN);
        if (kind == REDUCE_STD)
            mpfr_sqrt(result, result, MPFR_RNDN);
    }
    mpfr_clears(value, squares, (mpfr_ptr)NULL);
}

static void assert_rounded_once(const struct sample *sample, enum reduction_kind kind) {
    uint64_t states[MAX_SQUARES_WORDS] = {0}, sums[MAX_SUM_WORDS] = {0};
    accumulate(sample, kind, states);
    accumulate(sample, REDUCE_SUM, sums);
    bool single = sample->dtype == DTYPE_FLOAT32;
    struct reduced reduced = {.kind = kind,
                              .operand = sample->dtype,
                              .result = single ? DTYPE_FLOAT32 : DTYPE_FLOAT64,
                              .cells = 1,
                              .count = (int64_t)VALUES << sample->doublings,
                              .ddof = 1,
                              .states = states,
                              .sums = sums};
    uint64_t actual = 0;
    assert_int_equal(accumulator_finish(&reduced, &actual), -1);
    mpfr_t exact;
    mpfr_init2(exact, PRECISION);
    true_value(exact, sample, kind);
    assert_int_equal(actual, single ? bits_of_f32(mpfr_get_flt(exact, MPFR_RNDN))
                                    : bits_of_f64(mpfr_get_d(exact, MPFR_RNDN)));
    mpfr_clear(exact);
}

// Values that share their upper bits, so that some samples cancel and some span all exponents.
static struct sample draw_sample(enum dtype dtype) {
    static const uint64_t tops[] = {0x7fefffff7f7fffff, 0x8000000080008080, ~(uint64_t)0, 0};
    struct sample sample = {.dtype = dtype,
                            .doublings = random_word() % 2 ? 45 : (int)(random_word() % 45)};
    uint64_t shared = random_word() % 2 ? random_word() : tops[random_word() % 4];
    uint64_t varying = ~(uint64_t)0 >> random_word() % 64;
    for (int i = 0; i < VALUES; i++) {
        union element narrow = {.words = {shared ^ (random_word() & varying), 0}}, wide = narrow;
        if (wide_dtype_of(dtype) != dtype)
            loop_cast(dtype, wide_dtype_of(dtype), &wide, &narrow, 1);
        if (wide_type_of(dtype) == WIDE_FLOAT && !isfinite(wide.f64))
            wide.f64 = dtype == DTYPE_FLOAT32 ? -FLT_MAX : -DBL_MAX;
        sample.wide[i / 2].words[i % 2] = wide.u64;
    }
    return sample;
}

static void moments_are_rounded_once_at_any_count(void **state) {
    (void)state;
    for (enum dtype dtype = DTYPE_INT8; dtype <= DTYPE_FLOAT64; dtype++) {
        for (int trial = 0; trial < 300; trial++) {
            struct sample sample = draw_sample(dtype);
            assert_rounded_once(&sample, REDUCE_MEAN);
            assert_rounded_once(&sample, REDUCE_VAR);
            assert_rounded_once(&sample, REDUCE_STD);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(moments_are_rounded_once_at_any_count)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
