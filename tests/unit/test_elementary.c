// The real elementary functions against MPFR. An optional argument sets the number of random
// arguments per sweep; docs/accuracy.md quotes the errors that a long run prints.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>
#include <float.h>
#include <mpfr.h>

#include "kernels/elementary.h"

#define LENGTH(array) (sizeof(array) / sizeof *(array))

typedef enum {
    SINGLE,
    DOUBLE,
} precision;

typedef struct {
    const char *name;
    double limit;     // in ULP, for the arguments tried here
    double low, high; // the arguments that give ordinary results
    float (*unary_f32)(float);
    double (*unary_f64)(double);
    int (*unary_exact)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
    bool (*accepts)(double, precision); // NULL if every argument is valid
    float (*binary_f32)(float, float);
    double (*binary_f64)(double, double);
    int (*binary_exact)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);
    double worst[2]; // so far, by precision
} function;

static float sin_turns_f32(float u) {
    float sine, cosine;
    sincos_turns_f32(u, &sine, &cosine);
    return sine;
}

static float cos_turns_f32(float u) {
    float sine, cosine;
    sincos_turns_f32(u, &sine, &cosine);
    return cosine;
}

static double sin_turns_f64(double u) {
    double sine, cosine;
    sincos_turns_f64(u, &sine, &cosine);
    return sine;
}

static double cos_turns_f64(double u) {
    double sine, cosine;
    sincos_turns_f64(u, &sine, &cosine);
    return cosine;
}

// sincos_turns gives a zero the sign of the values that follow it.
static int sin_turns_exact(mpfr_ptr result, mpfr_srcptr u, mpfr_rnd_t rounding) {
    mpfr_sinu(result, u, 1, rounding);
    return mpfr_setsign(result, result, mpfr_cmp_d(u, 0.5) >= 0, rounding);
}

static int cos_turns_exact(mpfr_ptr result, mpfr_srcptr u, mpfr_rnd_t rounding) {
    mpfr_cosu(result, u, 1, rounding);
    bool negative = mpfr_cmp_d(u, 0.25) >= 0 && mpfr_cmp_d(u, 0.75) < 0;
    return mpfr_setsign(result, result, negative, rounding);
}

static bool is_turn(double u, precision type) {
    (void)type;
    return !signbit(u) && u < 1;
}

static bool is_positive_normal(double x, precision type) {
    return x >= (type == SINGLE ? (double)FLT_MIN : DBL_MIN) && isfinite(x);
}

#define UNARY(name, exact) .unary_f32 = name##_f32, .unary_f64 = name##_f64, .unary_exact = (exact)
#define BINARY(name, exact)                                                                        \
    .binary_f32 = name##_f32, .binary_f64 = name##_f64, .binary_exact = (exact)

static function functions[] = {
    {"exp", 1.1, -750, 715, UNARY(exp, mpfr_exp)},
    {"expm1", 1.1, -40, 715, UNARY(expm1, mpfr_expm1)},
    {"log", 1.1, 0, 16, UNARY(log, mpfr_log)},
    {"log2", 1.3, 0, 16, UNARY(log2, mpfr_log2)},
    {"log10", 1.3, 0, 16, UNARY(log10, mpfr_log10)},
    {"log1p", 1.2, -1, 16, UNARY(log1p, mpfr_log1p)},
    {"sin", 1.3, -100, 100, UNARY(sin, mpfr_sin)},
    {"cos", 1.3, -100, 100, UNARY(cos, mpfr_cos)},
    {"tanh", 1.1, -21, 21, UNARY(tanh, mpfr_tanh)},
    {"erf", 1.3, -7, 7, UNARY(erf, mpfr_erf)},
    {"arctan2", 1, -4, 4, BINARY(arctan2, mpfr_atan2)},
    {"hypot", 1, -4, 4, BINARY(hypot, mpfr_hypot)},
    {"power", 1, -1, 30, BINARY(power, mpfr_pow)},
    {"log_positive", 1.2, 0, 1, UNARY(log_positive, mpfr_log), is_positive_normal},
    {"sin_turns", 1.3, 0, 1, UNARY(sin_turns, sin_turns_exact), is_turn},
    {"cos_turns", 1.3, 0, 1, UNARY(cos_turns, cos_turns_exact), is_turn},
};

static const struct {
    const char *name;
    int digits, min_exponent, max_exponent; // of the smallest subnormal and the largest number
} formats[] = {{"float32", 24, -149, 127}, {"float64", 53, -1074, 1023}};

static long samples = 4000;
static uint64_t random_state;

static function *find(const char *name) {
    function *found = functions;
    while (strcmp(found->name, name) != 0)
        found++;
    return found;
}

static uint64_t random_word(void) {
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (random_state ^ random_state >> 32) * 0x9e3779b97f4a7c15U;
}

static double random_between(double low, double high) {
    return fma(high - low, (double)(random_word() >> 11) * 0x1p-53, low);
}

// Every exponent, both signs, subnormals and NaNs.
static double random_pattern(precision type) {
    uint64_t word = random_word();
    return type == SINGLE ? (double)from_bits_f32((uint32_t)(word >> 32)) : from_bits_f64(word);
}

// Either sign, with a full significand and an exponent in [low, high).
static double random_magnitude(int low, int high) {
    double significand = random_between(1, 2);
    double magnitude = ldexp(significand, (int)floor(random_between(low, high)));
    return random_word() >> 63 ? -magnitude : magnitude;
}

static double narrow(double x, precision type) {
    return type == SINGLE ? (double)(float)x : x;
}

// The number `steps` places further from zero.
static double neighbour(double x, int steps, precision type) {
    if (type == SINGLE)
        return (double)from_bits_f32(bits_of_f32((float)x) + (uint32_t)steps);
    return from_bits_f64(bits_of_f64(x) + (uint64_t)steps);
}

static double evaluate(const function *f, precision type, double x, double y) {
    if (type == SINGLE)
        return (double)(f->unary_f32 ? f->unary_f32((float)x) : f->binary_f32((float)x, (float)y));
    return f->unary_f64 ? f->unary_f64(x) : f->binary_f64(x, y);
}

// Returns the error in units of the true value's last place. NaNs, infinities, signs and results
// that the type can hold exactly admit no error at all.
static double error_of(double actual, mpfr_ptr exact, bool is_rounded, precision type) {
    double nearest =
        type == SINGLE ? (double)mpfr_get_flt(exact, MPFR_RNDN) : mpfr_get_d(exact, MPFR_RNDN);
    if (isnan(nearest) || isnan(actual))
        return isnan(nearest) && isnan(actual) ? 0 : HUGE_VAL;
    if (!signbit(nearest) != !signbit(actual))
        return HUGE_VAL;
    if (isinf(nearest) || (!is_rounded && mpfr_cmp_d(exact, nearest) == 0) || mpfr_zero_p(exact))
        return actual == nearest ? 0 : HUGE_VAL;
    long last_place = mpfr_get_exp(exact) - formats[type].digits;
    if (last_place < formats[type].min_exponent)
        last_place = formats[type].min_exponent;
    mpfr_sub_d(exact, exact, actual, MPFR_RNDN);
    mpfr_mul_2si(exact, exact, -last_place, MPFR_RNDN);
    return fabs(mpfr_get_d(exact, MPFR_RNDN));
}

// Unary functions ignore y.
static void check(function *f, precision type, double x, double y) {
    x = narrow(x, type);
    y = narrow(y, type);
    if (f->accepts && !f->accepts(x, type))
        return;
    MPFR_DECL_INIT(first, 53);
    MPFR_DECL_INIT(second, 53);
    MPFR_DECL_INIT(exact, 100);
    mpfr_set_d(first, x, MPFR_RNDN);
    mpfr_set_d(second, y, MPFR_RNDN);
    mpfr_clear_inexflag();
    if (f->unary_exact)
        f->unary_exact(exact, first, MPFR_RNDN);
    else
        f->binary_exact(exact, first, second, MPFR_RNDN);

    double actual = evaluate(f, type, x, y);
    double error = error_of(actual, exact, mpfr_inexflag_p(), type);
    if (!(error < f->limit))
        fail_msg("%s %s(%a, %a) = %a is off by %.3f ULP", formats[type].name, f->name, x, y, actual,
                 error);
    f->worst[type] = fmax(f->worst[type], error);
}

static void check_around(function *f, precision type, double x, double y) {
    for (int steps = -2; steps <= 2; steps++) {
        check(f, type, neighbour(x, steps, type), y);
        check(f, type, -neighbour(x, steps, type), y);
    }
}

static precision precision_of(void **state) {
    return *(const precision *)*state;
}

static void special_cases(void **state) {
    static const double values[] = {
        0,           0x1p-1074,
        DBL_MIN,     0x1p-149,
        0x1p-126,    0.25,
        0.5,         0.75,
        1,           1.5,
        2,           3,
        4,           0x1p23 + 1,
        0x1p24,      0x1p52 - 0.5,
        0x1p53,      0x1p64,
        0x1p52 + 1,  0x1p53 - 1,
        1e300,       0x1.fffffep127,
        DBL_MAX,     HUGE_VAL,
        (double)NAN,
    };
    for (function *f = functions; f < functions + LENGTH(functions); f++)
        for (size_t i = 0; i < LENGTH(values); i++)
            for (size_t j = 0; j < (f->unary_exact ? 1 : LENGTH(values)); j++) {
                check_around(f, precision_of(state), values[i], values[j]);
                check_around(f, precision_of(state), values[i], -values[j]);
            }
}

static void exact_results(void **state) {
    precision type = precision_of(state);
    double power_of_ten = 1;
    for (int i = 0; i <= 22; i++) {
        check(find("log10"), type, power_of_ten, 0);
        power_of_ten *= 10;
    }
    for (int i = formats[type].min_exponent - 2; i <= formats[type].max_exponent + 2; i++) {
        check(find("log2"), type, ldexp(1, i), 0);
        check(find("power"), type, 2, i);
        check(find("hypot"), type, ldexp(3, i), ldexp(4, i));
    }
    for (int base = -40; base <= 40; base++)
        for (int exponent = -3; exponent <= 34; exponent++) {
            check(find("power"), type, base, exponent);
            check(find("power"), type, base * base, exponent / 2.0);
        }
    for (long i = 0; i < samples; i++) {
        double m = floor(random_between(1, ldexp(1, formats[type].digits / 2)));
        double n = floor(random_between(0, m));
        check(find("hypot"), type, m * m - n * n, 2 * m * n);
        check(find("power"), type, m, 2);
        check(find("power"), type, random_pattern(type), 1);
    }
}

// Tests the points where a function changes its method, overflows or underflows.
static void range_boundaries(void **state) {
    static const double limits[] = {6,   10,  18,  20,           38,         86,
                                    105, 707, 746, 0x1.6a09ep-1, 0x1.6a09ep0};
    precision type = precision_of(state);
    int lowest = formats[type].min_exponent - 2;
    int highest = formats[type].max_exponent + 2;
    for (function *f = functions; f < functions + LENGTH(functions); f++) {
        for (size_t i = 0; i < LENGTH(limits); i++) {
            check_around(f, type, limits[i], 1);
            check_around(f, type, limits[i] - 1, 1);
        }
        for (int exponent = lowest; exponent <= highest; exponent++)
            check_around(f, type, ldexp(1, exponent), ldexp(1.5, exponent));
    }
    for (int halves = 0; halves <= -2 * lowest; halves++) {
        check_around(find("exp"), type, halves * M_LN2 / 2, 0);
        check_around(find("expm1"), type, halves * M_LN2 / 2, 0);
    }
    for (int eighths = 0; eighths <= 8; eighths++) {
        check_around(find("sin_turns"), type, eighths / 8.0, 0);
        check_around(find("cos_turns"), type, eighths / 8.0, 0);
    }
}

// The multiple of 2^exponent, of at most `digits` bits, that lies closest to a multiple of pi / 2.
// It is the last denominator that fits in the continued fraction of 2^exponent * 2 / pi.
static double hardest_angle(int exponent, int digits) {
    MPFR_DECL_INIT(rest, 1400);
    mpfr_const_pi(rest, MPFR_RNDN);
    mpfr_ui_div(rest, 2, rest, MPFR_RNDN);
    mpfr_mul_2si(rest, rest, exponent, MPFR_RNDN);
    double previous = 0;
    double current = 1;
    for (;;) {
        mpfr_frac(rest, rest, MPFR_RNDN);
        mpfr_ui_div(rest, 1, rest, MPFR_RNDN);
        double next = fma(floor(mpfr_get_d(rest, MPFR_RNDZ)), current, previous);
        if (next >= ldexp(1, digits))
            return ldexp(current, exponent);
        previous = current;
        current = next;
    }
}

static void hard_angles(void **state) {
    precision type = precision_of(state);
    int digits = formats[type].digits;
    for (int exponent = 1 - digits; exponent + digits <= formats[type].max_exponent + 1;
         exponent++) {
        double angle = hardest_angle(exponent, digits);
        check_around(find("sin"), type, angle, 0);
        check_around(find("cos"), type, angle, 0);
    }
    for (long i = 0; i < samples; i++) {
        double angle = rint(random_magnitude(0, 44)) * M_PI_4;
        check(find("sin"), type, angle, 0);
        check(find("cos"), type, angle, 0);
    }
}

// Exponents chosen so that the result is anywhere in range, which magnifies the logarithm's error.
static void hard_powers(void **state) {
    precision type = precision_of(state);
    for (long i = 0; i < samples; i++) {
        double bases[3];
        bases[0] = fabs(random_pattern(type));
        bases[1] = random_between(0.6, 1.6);
        bases[2] = 1 + random_magnitude(-formats[type].digits, -1);
        for (size_t j = 0; j < LENGTH(bases); j++) {
            double x = narrow(bases[j], type);
            double y =
                random_between(formats[type].min_exponent - 3, formats[type].max_exponent + 3);
            check(find("power"), type, x, y / log2(x));
            check(find("power"), type, -x, rint(y / log2(x)));
        }
    }
}

// The order of the draws is fixed, since the checksums below depend on it.
static void draw_arguments(const function *f, precision type, long index, double *x, double *y) {
    double *arguments[] = {x, y};
    for (size_t i = 0; i < LENGTH(arguments); i++) {
        if (index % 4 == 0)
            *arguments[i] = random_pattern(type);
        else if (index % 4 == 1)
            *arguments[i] = random_between(f->low, f->high);
        else if (index % 4 == 2)
            *arguments[i] = random_magnitude(-3, 2);
        else
            *arguments[i] = random_magnitude(-formats[type].digits - 8, formats[type].digits + 8);
    }
    // Two patterns are nearly always too far apart for the smaller to matter.
    if (index % 8 == 0)
        *y = *x * random_magnitude(-8, 8);
}

static void random_sweep(void **state) {
    precision type = precision_of(state);
    for (function *f = functions; f < functions + LENGTH(functions); f++) {
        for (long i = 0; i < 4 * samples; i++) {
            double x, y;
            draw_arguments(f, type, i, &x, &y);
            check(f, type, x, y);
        }
        print_message("%s %-12s worst %.3f ULP\n", formats[type].name, f->name, f->worst[type]);
    }
}

static void common_paths_agree(void **state) {
    (void)state;
    for (long i = 0; i < samples; i++) {
        double x = random_magnitude(-10, 50);
        float single = (float)x;
        assert_true(sin_is_rare_f64(x) || sin_common_f64(x) == sin_f64(x));
        assert_true(cos_is_rare_f64(x) || cos_common_f64(x) == cos_f64(x));
        assert_true(sin_is_rare_f32(single) || sin_common_f32(single) == sin_f32(single));
        assert_true(cos_is_rare_f32(single) || cos_common_f32(single) == cos_f32(single));
    }
}

// The device's exp scales by adding to the exponent field below these limits.
static void device_shortcut_agrees(void **state) {
    (void)state;
    for (long i = 0; i <= samples; i++) {
        double position = 2 * (double)i / (double)samples - 1;
        double x = 707 * position;
        assert_true(exp_common_f64(x) == exp_f64(x));
        float y = (float)(86 * position);
        assert_true(exp_common_f32(y) == exp_f32(y));
    }
}

// Fails after any change to a rounding, which would change users' results.
static void bits_are_frozen(void **state) {
    static const uint64_t expected[] = {0x041e478b5fe56a5c, 0x9a4f8fbfe066d449};
    precision type = precision_of(state);
    uint64_t checksum = 0;
    for (const function *f = functions; f < functions + LENGTH(functions); f++)
        for (long i = 0; i < 50000; i++) {
            double x, y;
            draw_arguments(f, type, i, &x, &y);
            if (f->accepts && !f->accepts(narrow(x, type), type))
                continue;
            double result = evaluate(f, type, x, y);
            checksum = (checksum ^ checksum >> 32) * 0x9e3779b97f4a7c15U;
            checksum += isnan(result) ? 1 : bits_of_f64(result);
        }
    assert_int_equal(checksum, expected[type]);
}

// A row is "np.float32,input bits,output bits,tolerance". Returns the rows of this precision.
static int check_numpy_rows(function *f, precision type, FILE *file) {
    int rows = 0;
    char line[256];
    while (fgets(line, sizeof line, file)) {
        if (strncmp(line, type == SINGLE ? "np.float32," : "np.float64,", 11) != 0)
            continue;
        char *end;
        uint64_t input = strtoull(line + 11, &end, 16);
        uint64_t output = strtoull(end + 1, &end, 16);
        uint64_t tolerance = strtoull(end + 1, NULL, 10);
        double x = type == SINGLE ? (double)from_bits_f32((uint32_t)input) : from_bits_f64(input);
        check(f, type, x, 0);

        double actual = evaluate(f, type, x, 0);
        uint64_t bits = type == SINGLE ? bits_of_f32((float)actual) : bits_of_f64(actual);
        if (!isnan(actual) && (bits > output ? bits - output : output - bits) > tolerance)
            fail_msg("%s gives %a for %s", f->name, actual, line);
        rows++;
    }
    return rows;
}

static void numpy_validation_set(void **state) {
    static const char *const names[] = {"cos",   "exp",  "expm1", "log", "log10",
                                        "log1p", "log2", "sin",   "tanh"};
    const char *folder = getenv("GPUBATCH_SHARED_DATA");
    for (size_t i = 0; i < LENGTH(names); i++) {
        char path[4096];
        snprintf(path, sizeof path, "%s/umath/umath-validation-set-%s.csv",
                 folder ? folder : "../shared/data", names[i]);
        FILE *file = fopen(path, "r");
        if (!file) {
            print_message("%s is absent; set GPUBATCH_SHARED_DATA\n", path);
            skip();
            return;
        }
        int rows = check_numpy_rows(find(names[i]), precision_of(state), file);
        fclose(file);
        assert_true(rows > 0);
    }
}

static int reseed(void **state) {
    (void)state;
    random_state = 1;
    return 0;
}

static precision precisions[] = {SINGLE, DOUBLE};

// clang-format off
#define BOTH_PRECISIONS(test)                                                                      \
    {#test "_f32", test, reseed, NULL, &precisions[SINGLE]},                                       \
    {#test "_f64", test, reseed, NULL, &precisions[DOUBLE]}
// clang-format on

int main(int argc, char **argv) {
    if (argc > 1)
        samples = strtol(argv[1], NULL, 10);
    const struct CMUnitTest tests[] = {
        BOTH_PRECISIONS(special_cases),
        BOTH_PRECISIONS(exact_results),
        BOTH_PRECISIONS(range_boundaries),
        BOTH_PRECISIONS(hard_angles),
        BOTH_PRECISIONS(hard_powers),
        BOTH_PRECISIONS(numpy_validation_set),
        BOTH_PRECISIONS(random_sweep),
        BOTH_PRECISIONS(bits_are_frozen),
        cmocka_unit_test_setup(common_paths_agree, reseed),
        cmocka_unit_test(device_shortcut_agrees),
    };
    int failures = cmocka_run_group_tests_name("elementary", tests, NULL, NULL);
    mpfr_free_cache();
    return failures;
}
