// Text that users read: numbers, names in order, and suggestions.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "base/display/suggestion.h"
#include "base/dtype.h"

#include <cmocka.h>

// The expected texts are those that Python's repr gives.
static void floats_print_in_the_fewest_digits(void **state) {
    (void)state;
    static const struct {
        double value;
        const char *text;
    } cases[] = {
        {0.1, "0.1"},
        {-0.0, "-0.0"},
        {100, "100.0"},
        {1e-5, "1e-05"},
        {1e-4, "0.0001"},
        {1e16, "1e+16"},
        {5e-324, "5e-324"},
        {0.1 + 0.2, "0.30000000000000004"},
        // The shortest forms of these, ...063e-08 and ...802e-14, are not correctly rounded.
        {0x1p-24, "5.9604644775390625e-08"},
        {0x1p-44, "5.6843418860808015e-14"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(
            dtype_format_element(DTYPE_FLOAT64, (union element){.f64 = cases[i].value}).text,
            cases[i].text);
    assert_string_equal(dtype_format_element(DTYPE_FLOAT32, (union element){.f32 = 0.1F}).text,
                        "0.1");
    assert_string_equal(dtype_format_element(DTYPE_FLOAT32, (union element){.f32 = 0x1p37F}).text,
                        "1.3743895e+11");
}

static void names_sort_naturally(void **state) {
    (void)state;
    static const char *const names[] = {"0",   "02",   "2",     "2a",  "10", "a",
                                        "a2b", "a2b3", "a2b10", "a10", "b"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_int_equal(text_compare_naturally(names[i], names[i]), 0);
        for (size_t j = 0; j < i; j++) {
            assert_true(text_compare_naturally(names[j], names[i]) < 0);
            assert_true(text_compare_naturally(names[i], names[j]) > 0);
        }
    }
}

static struct label hint_for(const char *wrong) {
    static const char *const known[] = {"datasets", "operations", "outputs"};
    struct suggestion suggestion = {.wrong = wrong};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        suggestion_offer(&suggestion, known[i]);
    return suggestion_hint(&suggestion);
}

static void only_a_near_name_is_suggested(void **state) {
    (void)state;
    assert_string_equal(hint_for("Ouptuts").text, "; did you mean 'outputs'?");
    assert_string_equal(hint_for("banana").text, "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(floats_print_in_the_fewest_digits),
        cmocka_unit_test(names_sort_naturally),
        cmocka_unit_test(only_a_near_name_is_suggested),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
