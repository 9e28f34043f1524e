// These tests hold the error bounds of kernels/reduce/estimate.h to MPFR. A bound that is too small
// would spoil only the rare result beside a tie, so they check the bounds themselves.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <mpfr.h>

#include "kernels/reduce/batches.h"
#include "kernels/simd.h"

#include <cmocka.h>

enum {
    MAX_VALUES = 12,
    // This holds every sum of squares, times a count, exactly.
    PRECISION = 4600,
};

SIMD_DECLARE(batch_reducer, reduce_batch);

static uint64_t random_word(void) {
    static uint64_t state = 1;
    state += 0x9e3779b97f4a7c15U;
    uint64_t word = (state ^ state >> 30) * 0xbf58476d1ce4e5b9U;
    return word ^ word >> 27;
}

static int random_below(int limit) {
    return (int)(random_word() % (uint64_t)limit);
}

// Returns a number between -1 and 1 that has at most `bits` bits.
static double random_fraction(int bits) {
    return ldexp((double)((int64_t)random_word() >> (63 - bits)), -bits);
}

// Draws values with few or many bits, close together or far apart, and of ordinary size or where
// they or their squares underflow or overflow.
static int draw_group(double values[MAX_VALUES], bool narrow) {
    static const int scales[] = {0, 0, 0, 0, -1040, -1000, -530, -500, -450, 505, 1020};
    static const int spreads[] = {1, 4, 30, 60, 120, 600};
    int count = 1 + random_below(MAX_VALUES), bits = random_below(2) ? 53 : 1 + random_below(53);
    int scale = scales[random_below(narrow ? 1 : 11)], spread = spreads[random_below(6)];
    double offset = random_below(3) ? 0 : random_fraction(bits);
    for (int i = 0; i < count; i++) {
        values[i] = ldexp(offset + ldexp(random_fraction(bits), -random_below(spread)), scale);
        values[i] = i > 0 && random_below(8) == 0 ? -values[i - 1] : values[i];
        values[i] = narrow ? (float)values[i] : values[i];
    }
    return count;
}

// Fails unless the estimate is as close to the truth as it says. Returns whether it says anything.
static bool assert_bound_holds(struct estimate estimate, mpfr_t truth) {
    if (!isfinite(estimate.bound))
        return false;
    MPFR_DECL_INIT(error, PRECISION);
    mpfr_sub_d(error, truth, estimate.high, MPFR_RNDN);
    mpfr_sub_d(error, error, estimate.low, MPFR_RNDN);
    mpfr_abs(error, error, MPFR_RNDN);
    mpfr_div_d(error, error, 1.001, MPFR_RNDN);
    if (!mpfr_number_p(error) || mpfr_cmp_d(error, estimate.bound) > 0)
        fail_msg("%a + %a is off by %a, but its bound is %a", estimate.high, estimate.low,
                 mpfr_get_d(error, MPFR_RNDU), estimate.bound);
    return true;
}

// Sometimes moves an estimate as far from the truth as a wider bound allows.
static struct estimate blur(struct estimate estimate) {
    if (random_below(4) == 0) {
        double error = ldexp(estimate.high * random_fraction(53), -40 - random_below(70));
        estimate_add_small(&estimate, error);
        estimate.bound += fabs(error);
    }
    return estimate;
}

static void every_bound_holds(void **state) {
    (void)state;
    mpfr_t value, sum, squares;
    mpfr_inits2(PRECISION, value, sum, squares, (mpfr_ptr)NULL);
    int trials = 40000, bounded_roots = 0;
    for (int trial = 0; trial < trials; trial++) {
        bool narrow = trial % 4 == 0;
        double values[MAX_VALUES];
        int count = draw_group(values, narrow), ddof = random_below(2) ? 0 : random_below(count);
        struct estimate first = {0, 0, 0}, second = {0, 0, 0};
        uint64_t sum_state[MAX_SUM_WORDS] = {0}, squares_state[MAX_SQUARES_WORDS] = {0};
        mpfr_set_zero(sum, 1);
        mpfr_set_zero(squares, 1);
        for (int i = 0; i < count; i++) {
            estimate_add(&first, values[i], narrow);
            estimate_add_square(&second, values[i], 1, narrow);
            add_float(sum_state, values[i], 8, false);
            add_float(squares_state, values[i], 8, true);
            mpfr_set_d(value, values[i], MPFR_RNDN);
            mpfr_add(sum, sum, value, MPFR_RNDN);
            mpfr_fma(squares, value, value, squares, MPFR_RNDN);
        }
        assert_bound_holds(first, sum);
        assert_bound_holds(second, squares);
        if (trial % 2)
            carry_limbs(sum_state, MAX_SUM_WORDS);
        assert_bound_holds(estimate_of_state(sum_state, layout_of_sum(WIDE_FLOAT, 8, false)), sum);
        assert_bound_holds(estimate_of_state(squares_state, layout_of_sum(WIDE_FLOAT, 8, true)),
                           squares);
        first = blur(first);
        second = blur(second);
        mpfr_div_si(value, sum, count, MPFR_RNDN);
        assert_bound_holds(estimate_moment(REDUCE_MEAN, first, second, count, ddof), value);
        mpfr_mul_si(value, squares, count, MPFR_RNDN);
        mpfr_sqr(sum, sum, MPFR_RNDN);
        mpfr_sub(value, value, sum, MPFR_RNDN);
        mpfr_div_si(value, value, (long)count * (count - ddof), MPFR_RNDN);
        assert_bound_holds(estimate_moment(REDUCE_VAR, first, second, count, ddof), value);
        mpfr_sqrt(value, value, MPFR_RNDN);
        bounded_roots +=
            assert_bound_holds(estimate_moment(REDUCE_STD, first, second, count, ddof), value);
    }
    assert_true(bounded_roots > trials / 2);
    mpfr_clears(value, sum, squares, (mpfr_ptr)NULL);
}

static void only_a_whole_interval_proves_a_rounding(void **state) {
    (void)state;
    MPFR_DECL_INIT(end, 400);
    int trials = 100000, proven = 0;
    for (int trial = 0; trial < trials; trial++) {
        // The estimate lies on a tie or beside it, and its bound is about that distance.
        int bytes = trial % 2 ? 4 : 8, precision = bytes == 4 ? 24 : 53;
        double half_unit = ldexp(1, -precision);
        double distance = ldexp(half_unit * random_fraction(8), -random_below(70));
        struct estimate x = {1.5 + random_fraction(precision - 2) / 2, half_unit + distance,
                             random_below(4) ? fabs(distance * random_fraction(8)) * 2 : 0};
        double rounded = round_estimate(x, bytes);
        assert_true(!isnan(rounded) || x.bound > 0 || bytes == 4);
        for (int side = -1; !isnan(rounded) && side <= 1; side += 2) {
            mpfr_set_d(end, side * 1.001 * x.bound, MPFR_RNDN);
            mpfr_add_d(end, end, x.high, MPFR_RNDN);
            mpfr_add_d(end, end, x.low, MPFR_RNDN);
            assert_true(rounded ==
                        (bytes == 4 ? mpfr_get_flt(end, MPFR_RNDN) : mpfr_get_d(end, MPFR_RNDN)));
        }
        proven += !isnan(rounded);
    }
    assert_in_range(proven, trials / 10, trials - trials / 10);
}

enum common_data {
    NOISE,
    WIDENED_FLOAT32,
    SMALL_INTEGERS,
    CONSTANT,
    LARGE_MEAN,
    SOME_TINY,
    KINDS_OF_DATA,
};

static double common_value(enum common_data data, int index) {
    switch (data) {
    case NOISE:
        return random_fraction(53) / 3;
    case WIDENED_FLOAT32:
        return (float)random_fraction(53);
    case SMALL_INTEGERS:
        return random_below(4);
    case CONSTANT:
        return 0.1;
    case LARGE_MEAN:
        return -1.7e9 + random_fraction(53) * 1000;
    default:
        return index % 100 == 0 ? 1e-200 : random_fraction(53) / 3;
    }
}

// Returns how many of a batch's cells of `reduced` elements need exact sums.
static int count_open_cells(enum common_data data, struct cell_rule rule, int reduced) {
    static double doubles[BATCH_CELLS * 100], results[BATCH_CELLS];
    static float floats[BATCH_CELLS * 100];
    for (int i = 0; i < BATCH_CELLS * reduced; i++) {
        doubles[i] = common_value(data, i);
        floats[i] = (float)doubles[i];
    }
    struct routine_call call = {.inputs = {rule.bytes == 4 ? (void *)floats : (void *)doubles},
                                .output = results,
                                .rows = BATCH_CELLS,
                                .sizes = {[ROW_REDUCED] = reduced, [ROW_INNER] = 1}};
    uint64_t open = SIMD_CHOOSE(reduce_batch)(&call, rule, 0, BATCH_CELLS);
    for (int cell = 0; cell < BATCH_CELLS; cell++) // a GPU proves the same cells
        assert_int_equal(isnan(estimate_cell(&call, cell, rule)) != 0, open >> cell & 1);
    return __builtin_popcountll(open);
}

static void common_data_rarely_needs_exact_sums(void **state) {
    (void)state;
    static const int sizes[] = {1, 2, 3, 4, 6, 8, 100};
    for (enum common_data data = NOISE; data < KINDS_OF_DATA; data++)
        for (enum reduction_kind kind = REDUCE_SUM; kind <= REDUCE_STD; kind++)
            for (int bytes = 4; bytes <= 8; bytes += 4)
                for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
                    struct cell_rule rule = {kind, WIDE_FLOAT, bytes, bytes, false};
                    // A tiny element beside a tie decides it, so such a cell stays open.
                    int allowed = data == SOME_TINY ? BATCH_CELLS / 4 : 1;
                    assert_in_range(count_open_cells(data, rule, sizes[i]), 0, allowed);
                }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_bound_holds),
                                       cmocka_unit_test(only_a_whole_interval_proves_a_rounding),
                                       cmocka_unit_test(common_data_rarely_needs_exact_sums)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
