// The complex functions against MPC. Prints the table of errors that docs/complex.md quotes.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <float.h>
#include <mpc.h>

#include "kernels/loops.h"
#include "kernels/scalar_complex.h"

#include <cmocka.h>

enum {
    SAMPLES = 3000,
    PRECISION = 160, // bits
};

static int reference_abs(mpc_ptr result, mpc_srcptr a, mpc_rnd_t rounding) {
    mpc_set_ui(result, 0, rounding);
    return mpc_abs(mpc_realref(result), a, MPFR_RNDN);
}

static int reference_sign(mpc_ptr result, mpc_srcptr a, mpc_rnd_t rounding) {
    reference_abs(result, a, rounding);
    return mpc_div(result, a, result, rounding);
}

static int reference_expm1(mpc_ptr result, mpc_srcptr a, mpc_rnd_t rounding) {
    mpc_exp(result, a, rounding);
    return mpc_sub_ui(result, result, 1, rounding);
}

static int reference_log1p(mpc_ptr result, mpc_srcptr a, mpc_rnd_t rounding) {
    mpc_add_ui(result, a, 1, rounding);
    return mpc_log(result, result, rounding);
}

static int reference_log2(mpc_ptr result, mpc_srcptr a, mpc_rnd_t rounding) {
    MPFR_DECL_INIT(log_of_two, PRECISION);
    mpfr_const_log2(log_of_two, MPFR_RNDN);
    mpc_log(result, a, rounding);
    return mpc_div_fr(result, result, log_of_two, rounding);
}

// An error is the distance from the true value over its magnitude, in units of the type's epsilon.
static const struct function {
    enum scalar_op op;
    int lowest, highest; // binary exponents of the parts; 0 and 0 for the type's whole range
    double limit;
    int (*unary)(mpc_ptr, mpc_srcptr, mpc_rnd_t);
    int (*binary)(mpc_ptr, mpc_srcptr, mpc_srcptr, mpc_rnd_t);
} functions[] = {
    {SCALAR_MULTIPLY, -30, 30, 1.2, .binary = mpc_mul},
    {SCALAR_DIVIDE, -30, 30, 3, .binary = mpc_div},
    {SCALAR_POWER, -2, 2, 24, .binary = mpc_pow},
    {SCALAR_ABS, 0, 0, 2, .unary = reference_abs},
    {SCALAR_SIGN, 0, 0, 2, .unary = reference_sign},
    {SCALAR_SQRT, 0, 0, 2, .unary = mpc_sqrt},
    {SCALAR_EXP, -40, 10, 3, .unary = mpc_exp},
    {SCALAR_EXPM1, -40, 10, 4, .unary = reference_expm1},
    {SCALAR_LOG, 0, 0, 3, .unary = mpc_log},
    {SCALAR_LOG2, 0, 0, 3, .unary = reference_log2},
    {SCALAR_LOG10, -40, 40, 3, .unary = mpc_log10},
    {SCALAR_LOG1P, -40, 40, 3, .unary = reference_log1p},
    {SCALAR_SIN, -40, 10, 4, .unary = mpc_sin},
    {SCALAR_COS, -40, 10, 4, .unary = mpc_cos},
    {SCALAR_TANH, -40, 6, 6, .unary = mpc_tanh},
};

static double next_fraction(void) {
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (double)(state >> 11) * 0x1p-53;
}

static double sample_part(int lowest, int highest) {
    double significand = next_fraction() < 0.5 ? -1 - next_fraction() : 1 + next_fraction();
    return ldexp(significand, lowest + (int)(next_fraction() * (highest - lowest)));
}

// By turns: from the function's range, near 1 in size, and on the unit circle.
static union element sample(const struct function *function, enum dtype dtype, int index) {
    int lowest = function->lowest, highest = function->highest;
    if (index % 3 == 1) {
        lowest = -2;
        highest = 2;
    } else if (lowest == highest) {
        lowest = dtype == DTYPE_COMPLEX64 ? -149 : -1074;
        highest = dtype == DTYPE_COMPLEX64 ? 127 : 1024;
    }
    double real = sample_part(lowest, highest), imag = sample_part(lowest, highest);
    if (index % 3 == 2) {
        double angle = 2 * M_PI * next_fraction();
        real = cos(angle);
        imag = sin(angle);
    }
    if (dtype == DTYPE_COMPLEX64)
        return (union element){.c64 = {(float)real, (float)imag}};
    return (union element){.c128 = {real, imag}};
}

static void set_number(mpc_ptr number, enum dtype dtype, union element element) {
    if (dtype == DTYPE_COMPLEX64)
        mpc_set_d_d(number, element.c64[0], element.c64[1], MPC_RNDNN);
    else
        mpc_set_d_d(number, element.c128[0], element.c128[1], MPC_RNDNN);
}

static long double magnitude(mpc_srcptr number) {
    return hypotl(mpfr_get_ld(mpc_realref(number), MPFR_RNDN),
                  mpfr_get_ld(mpc_imagref(number), MPFR_RNDN));
}

// 0 where the true value is outside the type's normal range.
static double error_at(const struct function *function, enum dtype dtype, union element a,
                       union element b) {
    bool single = dtype == DTYPE_COMPLEX64;
    union element result = {.words = {0, 0}};
    loop_scalar(function->op, dtype, &result, (const void *[]){&a, &b}, 1);
    mpc_t x, y, expected;
    mpc_init2(x, PRECISION);
    mpc_init2(y, PRECISION);
    mpc_init2(expected, PRECISION);
    set_number(x, dtype, a);
    set_number(y, dtype, b);
    if (function->unary)
        function->unary(expected, x, MPC_RNDNN);
    else
        function->binary(expected, x, y, MPC_RNDNN);
    set_number(x, dtype, result);
    mpc_sub(x, x, expected, MPC_RNDNN);
    long double size = magnitude(expected), distance = magnitude(x);
    mpc_clear(x);
    mpc_clear(y);
    mpc_clear(expected);
    if (size > (single ? FLT_MAX : DBL_MAX) || size < (single ? FLT_MIN : DBL_MIN))
        return 0;
    return (double)(distance / size / (single ? FLT_EPSILON : DBL_EPSILON));
}

static double worst_error(const struct function *function, enum dtype dtype) {
    double worst = 0;
    for (int i = 0; i < SAMPLES; i++) {
        union element a = sample(function, dtype, i), b = sample(function, dtype, i);
        double error = error_at(function, dtype, a, b);
        if (!(error <= function->limit))
            fail_msg("%s of %s (and %s): error %g", scalar_op_name(function->op),
                     dtype_format_element(dtype, a).text, dtype_format_element(dtype, b).text,
                     error);
        worst = fmax(worst, error);
    }
    return worst;
}

static void functions_are_accurate(void **state) {
    (void)state;
    print_message("%-10s %10s %10s\n", "", "complex64", "complex128");
    for (const struct function *function = functions; function < functions + COUNT_OF(functions);
         function++) {
        double narrow = worst_error(function, DTYPE_COMPLEX64);
        double wide = worst_error(function, DTYPE_COMPLEX128);
        print_message("%-10s %10.2f %10.2f\n", scalar_op_name(function->op), narrow, wide);
    }
    mpfr_free_cache();
}

static complex128 number(double real, double imag) {
    return make_complex_f64(real, imag);
}

#define assert_number(actual, real, imag)                                                          \
    assert_memory_equal((complex128[]){canonical_c128(actual)},                                    \
                        (complex128[]){number(real, imag)}, sizeof(complex128))

static void special_cases_follow_c99(void **state) {
    (void)state;
    assert_number(sqrt_c128(number(-4, 0.0)), 0, 2);
    assert_number(sqrt_c128(number(-4, -0.0)), 0, -2);
    assert_number(sqrt_c128(number(-0.0, -0.0)), 0, -0.0);
    assert_number(sqrt_c128(number(NAN, -INFINITY)), INFINITY, -INFINITY);
    assert_number(sqrt_c128(number(-INFINITY, 1)), 0, INFINITY);
    assert_number(log_c128(number(-1, -0.0)), 0, -M_PI);
    assert_number(log_c128(number(0, 0)), -INFINITY, 0);
    assert_number(exp_c128(number(INFINITY, -0.0)), INFINITY, -0.0);
    assert_number(exp_c128(number(-INFINITY, NAN)), 0, 0);
    assert_number(sin_c128(number(0, INFINITY)), 0, INFINITY);
    assert_number(cos_c128(number(0, 0)), 1, -0.0);
    assert_number(cos_c128(number(NAN, INFINITY)), INFINITY, NAN);
    assert_number(tanh_c128(number(-INFINITY, NAN)), -1, 0);
    assert_number(sign_c128(number(1, -INFINITY)), 0, -1);
    assert_number(divide_c128(number(-1, 0), number(-0.0, 0)), -INFINITY, NAN);
}

static void extreme_sizes_do_not_overflow_on_the_way(void **state) {
    (void)state;
    assert_true(isfinite_c128(exp_c128(number(710, M_PI / 4))));
    assert_true(isfinite_c128(cos_c128(number(1, 710))));
    assert_true(isfinite_c128(sqrt_c128(number(DBL_MAX, DBL_MAX))));
    assert_true(isfinite_c128(log_c128(number(DBL_MAX, DBL_MAX))));
    assert_number(sqrt_c128(number(0, 2 * DBL_TRUE_MIN)), 0x1p-537, 0x1p-537);
    assert_number(divide_c128(number(0x1p1000, 0x1p1000), number(0x1p1000, -0x1p1000)), 0, 1);
}

static void small_powers_multiply(void **state) {
    (void)state;
    assert_number(power_c128(number(1, 1), number(2, 0)), 0, 2);
    assert_number(power_c128(number(2, 1), number(5, 0)), -38, 41);
    assert_number(power_c128(number(1, 1), number(-3, 0)), -0.25, -0.25);
    assert_number(power_c128(number(NAN, 0), number(0, 0)), 1, 0);
    assert_number(power_c128(number(0, 0), number(2, 1)), 0, 0);
    assert_number(power_c128(number(0, 0), number(-1, 0)), NAN, NAN);
}

static void order_is_lexicographic(void **state) {
    (void)state;
    assert_true(less_c128(number(1, 9), number(2, 0)));
    assert_true(less_c128(number(1, 0), number(1, 1)));
    assert_false(less_equal_c128(number(1, NAN), number(2, 0)));
    assert_number(minimum_c128(number(-0.0, 5), number(0, 1)), 0, 1);
    assert_number(minimum_c128(number(1, -0.0), number(1, 0)), 1, -0.0);
    assert_number(maximum_c128(number(0, 1), number(-0.0, 1)), 0, 1);
    assert_number(maximum_c128(number(9, 9), number(1, NAN)), 1, NAN);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(functions_are_accurate),
        cmocka_unit_test(special_cases_follow_c99),
        cmocka_unit_test(extreme_sizes_do_not_overflow_on_the_way),
        cmocka_unit_test(small_powers_multiply),
        cmocka_unit_test(order_is_lexicographic),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
