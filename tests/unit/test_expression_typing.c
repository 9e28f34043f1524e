// NumPy 2's promotion, and the folding of weak scalars.
#include <string.h>

#include "tests/unit/expression_fixture.h"

static void arrays_promote_as_in_numpy(void **state) {
    (void)state;
    expression_case cases[] = {
        {"flags + flags", "bool (3,)"},      {"flags // flags", "int8 (3,)"},
        {"flags ** 2", "int8 (3,)"},         {"i8 + u8", "int16 (3,)"},
        {"i8 + u32", "int64 (3,)"},          {"i64 + u64", "float64 (3,)"},
        {"i16 * f32", "float32 (3,)"},       {"i32 * f32", "float64 (3,)"},
        {"f64 + c64", "complex128 (3,)"},    {"i8 / i8", "float64 (3,)"},
        {"sqrt(u8)", "float32 (3,)"},        {"sqrt(i32)", "float64 (3,)"},
        {"hypot(i16, u16)", "float32 (3,)"}, {"clip(i16, u16, f32)", "float32 (3,)"},
        {"floor(i8)", "int8 (3,)"},          {"abs(c64)", "float32 (3,)"},
        {"float16(f64)", "float32 (3,)"},    {"f32 * float64(2)", "float64 (3,)"},
        {"f32 * [1, 2, 3]", "float64 (3,)"}, {"f32[:, None] + cube", "float64 (2, 3, 4)"},
    };
    assert_results(cases, COUNT_OF(cases));
}

static void weak_scalars_take_the_arrays_type(void **state) {
    (void)state;
    expression_case cases[] = {
        {"u8 + 255", "uint8 (3,)"},
        {"flags + 1", "int64 (3,)"},
        {"i8 * 0.5", "float64 (3,)"},
        {"i8 / 1000", "float64 (3,)"},
        {"f32 * sqrt(cut) / len(f32)", "float32 (3,)"},
        {"f32 * 1j", "complex64 (3,)"},
        {"i8 * 1j", "complex128 (3,)"},
        {"where(flags, f32, 0)", "float32 (3,)"},
        {"where(flags, 1, 0.5)", "float64 (3,)"},
        {"clip(u8, -1, 300)", "uint8 (3,)"},
        {"u64 & 2**64 - 1", "uint64 (3,)"},
    };
    assert_results(cases, COUNT_OF(cases));
}

static void weak_scalars_fold_as_in_python(void **state) {
    (void)state;
    expression_case cases[] = {
        {"True + True", "weak 2"},
        {"~True", "weak false"},
        {"-7 // 2", "weak -4"},
        {"-7 % 2", "weak 1"},
        {"7 % -2", "weak -1"},
        {"7 // 0 + 7 % 0", "weak 0"},
        {"1 / 0", "weak inf"},
        {"-1 >> 1000", "weak -1"},
        {"2**100 // 2**98", "weak 4"},
        {"10 ** -3", "weak 0.001"},
        {"2 ** -60", "weak 8.673617379884035e-19"},
        {"sqrt(2)", "weak 1.4142135623730951"},
        {"1j * 1j", "weak -1.0+0.0j"},
        {"abs(3 + 4j)", "weak 5.0"},
        {"where(n > 3, 1, 2.5)", "weak 1.0"},
        {"clip(n, max=3)", "weak 3"},
        {"int(-cut)", "weak -2"},
        {"isnan(1)", "weak false"},
    };
    assert_results(cases, COUNT_OF(cases));
}

static void folding_tracks_params_and_gives_one_nan(void **state) {
    (void)state;
    assert_false(fixture_value("sqrt(2) + 3 ** 2").from_param);
    const char *const from_params[] = {"sqrt(cut)",      "2 ** n",        "1.5 ** (n - 2)",
                                       "where(n, 1, 2)", "(1, 2)[n - 4]", "int(cut)",
                                       "len(f32)"};
    for (size_t i = 0; i < COUNT_OF(from_params); i++)
        assert_true(fixture_value(from_params[i]).from_param);
    assert_true(fixture_node("f32 * cut")->inputs[1]->constant.from_param);
    assert_ptr_not_equal(fixture_node("f32 * cut"), fixture_node("f32 * 2.5"));
    assert_int_equal(fixture_node("inf - inf")->constant.value.u64, 0x7ff8000000000000);
}

static void integers_compare_exactly(void **state) {
    (void)state;
    expression_case cases[] = {
        {"uint8([0, 255]) < 300", "true true"},
        {"uint8([0, 255]) <= -1", "false false"},
        {"-1 < uint8([0, 255])", "true true"},
        {"int8([44, 1]) != 300", "true true"},
        {"int64([-1, 2**63 - 1, 5]) < uint64([0, 2**63, 5])", "true true false"},
        {"int64([-1, 2**63 - 1, 5]) >= uint64([0, 2**63, 5])", "false false true"},
        {"uint64([2**64 - 1, 2**53 + 1, 5]) == int64([-1, 2**53, 5])", "false false true"},
    };
    assert_elements(cases, COUNT_OF(cases));
}

static void ranges_are_numpys(void **state) {
    (void)state;
    expression_case cases[] = {
        {"arange(n)", "0 1 2 3"},
        {"arange(5, 0, -2)", "5 3 1"},
        {"arange(1, 2, 0.25)", "1.0 1.25 1.5 1.75"},
        {"arange(0.5, 0, -0.3, dtype=float32)", "0.5 0.2"},
        {"arange(255, 256, dtype=uint8)", "255"},
        {"len(arange(3, 1))", "0"},
    };
    assert_elements(cases, COUNT_OF(cases));
}

static void powers_are_simplified_or_guarded(void **state) {
    (void)state;
    assert_ptr_equal(fixture_node("f32 ** 2"), fixture_node("f32 * f32"));
    assert_ptr_equal(fixture_node("f32 ** 0.5"), fixture_node("sqrt(f32)"));
    assert_ptr_equal(fixture_node("f32 ** -1"), fixture_node("1 / f32"));
    assert_ptr_equal(fixture_node("i8 ** 0.5"), fixture_node("sqrt(float64(i8))"));
    const struct node *guarded = fixture_node("2 ** i8");
    assert_int_equal(guarded->kind, NODE_GUARD);
    assert_string_equal(guarded->guard_cause, "a negative integer power");
    assert_ptr_equal(guarded->inputs[1], fixture_node("i8 < 0"));
    assert_int_equal(fixture_node("i8 ** u8")->kind, NODE_SCALAR);
}

static void unsigned_subtraction_warns(void **state) {
    (void)state;
    fixture_node("i8 - u8");
    assert_int_equal(fixture_builder()->warning_count, 0);
    fixture_node("u16 - 1");
    assert_int_equal(fixture_builder()->warning_count, 1);
    assert_non_null(
        strstr(fixture_builder()->warnings[0], "job.yaml:1:5: warning: uint16 subtraction"));
}

static void type_errors_name_the_types(void **state) {
    (void)state;
    expression_case cases[] = {
        {"u8 + 256", "1:4: the number 256 does not fit uint8"},
        {"u8 * -1", "the number -1 does not fit uint8"},
        {"int8(128)", "does not fit int8"},
        {"float64(1j)", "does not fit float64"},
        {"2 ** 127", "integer overflow"},
        {"1 << 1000", "integer overflow"},
        {"1 << -1", "a negative shift count"},
        {"i32 ** -1", "a negative integer power"},
        {"flags - flags", "'-' is not defined for bool; write a ^ b"},
        {"-flags", "write ~x"},
        {"f32 ^ 2", "for a power, write a ** b"},
        {"i64 & u64", "between int64 and uint64"},
        {"floor(c64)", "floor is not defined for complex64"},
        {"cube > f32", "1:6: the shapes (2, 3, 4) and (3,) do not broadcast"},
        {"arange(0, 1, 0)", "step must not be zero"},
        {"arange(sum(i8))", "known before the run"},
        {"arange(2**48 + 1)", "2^48"},
        {"arange(2**25)[:, None] + arange(2**25)", "2^48"},
    };
    assert_errors(cases, COUNT_OF(cases));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(arrays_promote_as_in_numpy, fixture_reset),
        cmocka_unit_test_teardown(weak_scalars_take_the_arrays_type, fixture_reset),
        cmocka_unit_test_teardown(weak_scalars_fold_as_in_python, fixture_reset),
        cmocka_unit_test_teardown(folding_tracks_params_and_gives_one_nan, fixture_reset),
        cmocka_unit_test_teardown(integers_compare_exactly, fixture_reset),
        cmocka_unit_test_teardown(ranges_are_numpys, fixture_reset),
        cmocka_unit_test_teardown(powers_are_simplified_or_guarded, fixture_reset),
        cmocka_unit_test_teardown(unsigned_subtraction_warns, fixture_reset),
        cmocka_unit_test_teardown(type_errors_name_the_types, fixture_reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
