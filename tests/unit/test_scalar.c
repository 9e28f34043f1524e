// Edge cases of the real scalar functions and the casts.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <float.h>

#include "kernels/scalar_complex.h"
#include "kernels/scalar_ops.h"

#include <cmocka.h>

#define assert_same_f32(a, b) assert_int_equal(bits_of_f32(canonical_f32(a)), bits_of_f32(b))
#define assert_same_f64(a, b) assert_int_equal(bits_of_f64(canonical_f64(a)), bits_of_f64(b))

static void integers_wrap(void **state) {
    (void)state;
    assert_int_equal(add_i32(INT32_MAX, 1), INT32_MIN);
    assert_int_equal(subtract_u8(3, 5), 254);
    assert_int_equal(multiply_u16(65535, 65535), 1);
    assert_int_equal(multiply_i64(INT64_MAX, 2), -2);
    assert_int_equal(negative_i64(INT64_MIN), INT64_MIN);
    assert_int_equal(abs_i8(-128), -128);
    assert_int_equal(sign_u64(UINT64_MAX), 1);
    assert_int_equal(power_i8(3, 5), -13);
    assert_int_equal(power_i32(0, 0), 1);
    assert_int_equal(power_i64(-1, INT64_MAX), -1);
    assert_int_equal(power_i32(1, -1), 0);
    assert_int_equal(power_u64(2, 64), 0);
}

static void integer_division_floors(void **state) {
    (void)state;
    for (int a = INT8_MIN; a <= INT8_MAX; a++)
        for (int b = INT8_MIN; b <= INT8_MAX; b++) {
            int quotient = b ? (int)floor((double)a / b) : 0;
            assert_int_equal(floor_divide_i8((int8_t)a, (int8_t)b), (int8_t)quotient);
            assert_int_equal(remainder_i8((int8_t)a, (int8_t)b), b ? a - quotient * b : 0);
        }
    assert_int_equal(floor_divide_i64(-7, 2), -4);
    assert_int_equal(remainder_i64(7, -2), -1);
    assert_int_equal(floor_divide_i32(INT32_MIN, -1), INT32_MIN);
    assert_int_equal(floor_divide_i64(INT64_MIN, -1), INT64_MIN);
    assert_int_equal(remainder_i64(INT64_MIN, -1), 0);
    assert_int_equal(floor_divide_u16(65534, 65535), 0);
    assert_int_equal(floor_divide_u32(UINT32_MAX - 1, UINT32_MAX), 0);
    assert_int_equal(floor_divide_u32(UINT32_MAX, 1), UINT32_MAX);
    assert_int_equal(floor_divide_u64(UINT64_MAX, UINT64_MAX), 1);
    assert_int_equal(floor_divide_u64(5, 0), 0);
    assert_int_equal(remainder_u64(5, 0), 0);
}

static void shifts_lose_every_bit_past_the_width(void **state) {
    (void)state;
    assert_int_equal(left_shift_i8(1, 7), -128);
    assert_int_equal(left_shift_i8(1, 8), 0);
    assert_int_equal(left_shift_i32(-1, -1), 0);
    assert_int_equal(left_shift_u64(1, 64), 0);
    assert_int_equal(right_shift_i16(-5, 1), -3);
    assert_int_equal(right_shift_i16(-5, 16), -1);
    assert_int_equal(right_shift_i64(-5, -1), -1);
    assert_int_equal(right_shift_i64(5, -1), 0);
    assert_int_equal(right_shift_u32(UINT32_MAX, 31), 1);
    assert_int_equal(right_shift_u32(UINT32_MAX, 32), 0);
}

static void float_division_floors(void **state) {
    (void)state;
    assert_same_f64(floor_divide_f64(1, 0.1), 9);
    assert_same_f64(remainder_f64(1, 0.1), 0.09999999999999995);
    assert_same_f64(remainder_f64(4, -2), -0.0);
    assert_same_f64(floor_divide_f64(-0.0, 3), -0.0);
    assert_same_f64(floor_divide_f64(-1, INFINITY), -1);
    assert_same_f64(remainder_f64(-1, INFINITY), INFINITY);
    assert_same_f64(floor_divide_f64(-1, 0), -INFINITY);
    assert_same_f64(floor_divide_f64(INFINITY, 2), NAN);
    assert_same_f64(remainder_f64(1, 0), NAN);
    assert_same_f64(remainder_f64(DBL_MAX, 3 * DBL_TRUE_MIN), 2 * DBL_TRUE_MIN);
    assert_same_f32(remainder_f32(-1e-30F, 1), 1);
}

static void modulo_equals_the_c_library(void **state) {
    (void)state;
    uint64_t a = 1, b = 2;
    for (int i = 0; i < 100000; i++) {
        a = a * 6364136223846793005U + 1442695040888963407U;
        b = b * 2862933555777941757U + 3037000493U;
        double x = from_bits_f64(a), y = from_bits_f64(b);
        assert_same_f64(modulo_f64(x, y), canonical_f64(fmod(x, y)));
        float u = from_bits_f32((uint32_t)(a >> 32)), v = from_bits_f32((uint32_t)(b >> 32));
        assert_same_f32(modulo_f32(u, v), canonical_f32(fmodf(u, v)));
    }
}

static void zeros_are_ordered_and_nan_propagates(void **state) {
    (void)state;
    assert_same_f32(minimum_f32(0.0F, -0.0F), -0.0F);
    assert_same_f32(minimum_f32(-0.0F, 0.0F), -0.0F);
    assert_same_f64(maximum_f64(0.0, -0.0), 0.0);
    assert_same_f64(maximum_f64(-0.0, 0.0), 0.0);
    assert_same_f64(minimum_f64(NAN, 1), NAN);
    assert_same_f64(minimum_f64(1, NAN), NAN);
    assert_same_f32(maximum_f32(NAN, 1), NAN);
    assert_same_f32(maximum_f32(1, NAN), NAN);
    assert_same_f64(sign_f64(-0.0), 0.0);
}

static void only_canonical_changes_a_nan(void **state) {
    (void)state;
    float signalling = from_bits_f32(0xff800001U);
    assert_int_equal(bits_of_f32(canonical_f32(signalling)), 0x7fc00000U);
    assert_int_equal(bits_of_f64(canonical_f64(from_bits_f64(UINT64_MAX))), 0x7ff8000000000000U);
    assert_int_equal(bits_of_f32(where_f32(0, 1, signalling)), 0xff800001U);
    assert_int_equal(bits_of_f32(imag_c64(make_complex_f32(0, signalling))), 0xff800001U);
    assert_int_equal(bits_of_f32(byteswap_f32(from_bits_f32(0x010080ffU))), 0xff800001U);
    assert_int_equal(bits_of_f32(cast_f16_f32(0xfc01)), 0xff802000U);
}

static void casts_to_integers_saturate(void **state) {
    (void)state;
    assert_int_equal(cast_f32_i8(-128.9F), -128);
    assert_int_equal(cast_f32_i8(126.9F), 126);
    assert_int_equal(cast_f32_i8(300), 127);
    assert_int_equal(cast_f64_u8(-0.9), 0);
    assert_int_equal(cast_f64_u16(-INFINITY), 0);
    assert_int_equal(cast_f32_i32(0x1p31F), INT32_MAX);
    assert_int_equal(cast_f32_i32(0x1.fffffep30F), 2147483520);
    assert_int_equal(cast_f64_u32(4294967294.5), UINT32_MAX - 1);
    assert_int_equal(cast_f64_i64(0x1p63), INT64_MAX);
    assert_int_equal(cast_f64_i64(-1e300), INT64_MIN);
    assert_int_equal(cast_f64_u64(0x1p63), UINT64_C(1) << 63);
    assert_int_equal(cast_f32_u64(INFINITY), UINT64_MAX);
    assert_int_equal(cast_f32_i32(NAN), 0);
    assert_int_equal(cast_f64_u64(NAN), 0);
    assert_int_equal(cast_i32_u8(-1), 255);
    assert_int_equal(cast_i16_bool(256), 1);
    assert_int_equal(cast_f32_bool(NAN), 1);
    assert_int_equal(cast_f64_bool(-0.0), 0);
    assert_int_equal(cast_c64_bool(make_complex_f32(0, 1)), 1);
}

static void casts_to_floats_round_once(void **state) {
    (void)state;
    assert_same_f32(cast_i64_f32(0x4000004000000001), 0x1.000002p62F);
    assert_same_f32(cast_u64_f32(0x8000008000000001U), 0x1.000002p63F);
    assert_int_equal(cast_f32_f16(65519.996F), 0x7bff);
    assert_int_equal(cast_f32_f16(65520), 0x7c00);
    assert_int_equal(cast_f64_f16(-1e300), 0xfc00);
    assert_int_equal(cast_f64_bf16(1e300), 0x7f80);
    assert_int_equal(cast_f64_bf16(-1e-300), 0x8000);
    assert_int_equal(cast_f32_f16(-NAN), 0x7e00);
    assert_int_equal(cast_f64_bf16(-NAN), 0x7fc0);
    assert_same_f32(cast_f16_f32(0x8001), -0x1p-24F);
    assert_same_f32(cast_f16_f32(0x7c00), INFINITY);
    assert_same_f32(cast_bf16_f32(0x3fc0), 1.5F);
}

// Each pair of neighbours: the value itself, their midpoint, and the doubles on both sides of it.
static void check_narrowing(uint16_t (*narrow)(double), double (*widen)(uint16_t),
                            uint16_t highest) {
    for (uint16_t bits = 0; bits < highest; bits++) {
        double middle = (widen(bits) + widen((uint16_t)(bits + 1))) / 2;
        assert_int_equal(narrow(-widen(bits)), bits | 0x8000);
        assert_int_equal(narrow(nextafter(middle, 0)), bits);
        assert_int_equal(narrow(middle), bits + bits % 2);
        assert_int_equal(narrow(nextafter(middle, INFINITY)), bits + 1);
    }
}

static void storage_types_round_to_even(void **state) {
    (void)state;
    check_narrowing(cast_f64_f16, cast_f16_f64, 0x7bff);
    check_narrowing(cast_f64_bf16, cast_bf16_f64, 0x7f7f);
}

static void cast_calls_name_the_functions(void **state) {
    (void)state;
    assert_string_equal(scalar_cast_call(DTYPE_BOOL, DTYPE_FLOAT32, "x").text, "cast_bool_f32(x)");
    assert_string_equal(scalar_cast_call(DTYPE_FLOAT16, DTYPE_FLOAT16, "x").text, "(x)");
    assert_string_equal(scalar_cast_call(DTYPE_COMPLEX64, DTYPE_BOOL, "x").text,
                        "cast_c64_bool(x)");
    assert_string_equal(scalar_cast_call(DTYPE_COMPLEX64, DTYPE_INT8, "x").text,
                        "cast_f32_i8(real_c64(x))");
    assert_string_equal(scalar_cast_call(DTYPE_INT8, DTYPE_COMPLEX128, "x").text,
                        "make_complex_f64(cast_i8_f64(x), 0)");
    assert_false(scalar_cast_exists(DTYPE_INT8, DTYPE_FLOAT16));
    assert_false(scalar_cast_exists(DTYPE_BFLOAT16, DTYPE_FLOAT16));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_wrap),
        cmocka_unit_test(integer_division_floors),
        cmocka_unit_test(shifts_lose_every_bit_past_the_width),
        cmocka_unit_test(float_division_floors),
        cmocka_unit_test(modulo_equals_the_c_library),
        cmocka_unit_test(zeros_are_ordered_and_nan_propagates),
        cmocka_unit_test(only_canonical_changes_a_nan),
        cmocka_unit_test(casts_to_integers_saturate),
        cmocka_unit_test(casts_to_floats_round_once),
        cmocka_unit_test(storage_types_round_to_even),
        cmocka_unit_test(cast_calls_name_the_functions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
