// Literals, precedence, limits, and what a mistake in the syntax is told.
#include <string.h>

#include "job/language/call.h"
#include "tests/unit/expression_fixture.h"

static void literals_are_pythons(void **state) {
    (void)state;
    expression_case cases[] = {
        {"1_000_000", "weak 1000000"},
        {"0xFF_ff + 0o17 + 0b_11", "weak 65553"},
        {"0x1e+2", "weak 32"},
        {"1e-5", "weak 1e-05"},
        {".5 + 1. + 1_0.2_5E1", "weak 104.0"},
        {"2.5j", "weak 0.0+2.5j"},
        {"18446744073709551615", "weak 18446744073709551615"},
        {"True", "weak true"},
        {"mode == 'same'", "weak true"},
        {"1 + # one\n 2", "weak 3"},
        {"+[[1, 2.5], [3, 4],]", "float64 (2, 2)"},
    };
    assert_results(cases, COUNT_OF(cases));
}

static void precedence_is_pythons(void **state) {
    (void)state;
    expression_case cases[] = {
        {"2 + 3 * 4", "weak 14"},
        {"10 - 4 - 3", "weak 3"},
        {"-2 ** 2", "weak -4"},
        {"2 ** 3 ** 2", "weak 512"},
        {"2 ** -1 * 4", "weak 2.0"},
        {"7 // 2 * 2 % 4", "weak 2"},
        {"1 << 2 + 1", "weak 8"},
        {"1 | 6 ^ 3 & 2", "weak 5"},
        {"1 | 2 == 3", "weak true"},
        {"~1 + 1", "weak -1"},
        {"1 < 2 < 3 <= 3", "weak true"},
        {"3 > 2 > 2", "weak false"},
        {"not 1 == 2 and 0 or 5", "weak 5"},
        {"-cube.shape[-1] ** 2", "weak -16"},
        {"0 < sum(f32) < 1 and any(flags)", "bool ()"},
    };
    assert_results(cases, COUNT_OF(cases));
}

static void bad_syntax_says_where_and_what_to_write(void **state) {
    (void)state;
    expression_case cases[] = {
        {"1 +", "job.yaml:1:4: expected a value, not the end of the expression"},
        {"2 * (1 + 3", "1:5: this '(' is never closed"},
        {"(1]", "1:3: expected ',' or ')', not ']'"},
        {"1 2", "1:3: expected an operator, not '2'"},
        {"1 +\n  * 2", "job.yaml:2:3: expected a value, not '*'"},
        {"2x", "'2x' is not a number"},
        {"1__0", "is not a number"},
        {"1_.5", "is not a number"},
        {"0x", "is not a number"},
        {"010", "leading zero"},
        {"'same", "never closed"},
        {"f32 − 1", "1:5: unexpected character '−'"},
        {"cube[]", "expected an index"},
        {"$cut", "without '$'"},
        {"f32 = 1", "write a == b"},
        {"flags && flags", "write (a) & (b)"},
        {"1 if flags else 2", "write where(condition, a, b)"},
        {"0 < f32 < 1", "1:9: comparisons of arrays do not chain; write (a < b) & (b < c)"},
        {"flags and flags", "write (a) & (b)"},
        {"not flags", "write ~(a)"},
        {"f32 > 0 & f32 < 1", "comparisons need parentheses"},
        {"1 + np.sqrt(f32)", "1:5: names need no module; write 'sqrt' without 'np.'"},
        {"math.pi", "write 'pi' without 'math.'"},
        {"f32.sum()", "write sum(x, ...)"},
        {"f32.astype(int8)", "write a cast"},
        {"f32.shap", "did you mean 'shape'?"},
    };
    assert_errors(cases, COUNT_OF(cases));
}

static void bad_names_and_arguments_get_the_nearest_right_one(void **state) {
    (void)state;
    expression_case cases[] = {
        {"1 + cueb", "1:5: unknown name 'cueb'; did you mean 'cube'?"},
        {"sum(f32, keepdims=true)", "did you mean 'True'?"},
        {"sqr(f32)", "unknown function 'sqr'; did you mean 'sqrt'?"},
        {"power(f32, 2)", "write a ** b"},
        {"sqrt + 1", "'sqrt' is a function; write sqrt(x)"},
        {"sum(f32, axes=0)", "1:10: unknown argument 'axes'"},
        {"sum(f32, axes=0)", "did you mean 'axis'?"},
        {"sum(f32, 0, axis=0)", "'axis' is given twice"},
        {"sum(axis=0, f32)", "a positional argument follows a keyword"},
        {"sqrt(1, 2)", "1:9: too many positional arguments for sqrt(x)"},
        {"std(f32, 0, None, 1)", "too many positional arguments"},
        {"hypot(1)", "missing argument 'b'"},
        {"sum(f32, axis=0.5)", "1:10: sum: axis must be an integer, not the number 0.5"},
        {"arange(3, dtype='flaot32')", "did you mean 'float32'?"},
        {"f32 + mode", "1:7: expected a number or an array, not the string 'same'"},
        {"f32 + [[1], [2, 3]]", "differ in length"},
        {"[1, 2] * 2", "does not apply to a list"},
    };
    assert_errors(cases, COUNT_OF(cases));
}

static void names_exclude_functions_and_keywords(void **state) {
    (void)state;
    struct builder *builder = fixture_builder();
    struct expression expression;
    assert_int_equal(expression_parse(builder->arena, "var(x.T, axis=k)\n + var",
                                      (struct place){"job.yaml", 7, 5}, &expression,
                                      builder->error),
                     STATUS_OK);
    assert_int_equal(expression.name_count, 3);
    assert_string_equal(expression.names[0].name, "x");
    assert_string_equal(expression.names[1].name, "k");
    assert_string_equal(expression.names[2].name, "var");
    assert_int_equal(expression.names[2].place.line, 8);
    assert_int_equal(expression.names[2].place.column, 8);
    assert_ptr_equal(fixture_node("var(var)"), fixture_node("var(f32)"));
    assert_true(expression_is_name("_x1"));
    assert_false(expression_is_name("1x") || expression_is_name("a-b") || expression_is_name("") ||
                 expression_is_name("None") || expression_is_name("and"));
}

static struct value try_repeated(const char *before, const char *after, int count) {
    struct text text = {0};
    for (int i = 0; i < count; i++)
        text_append(&text, before, strlen(before));
    text_format(&text, "f32");
    for (int i = 0; i < count; i++)
        text_append(&text, after, strlen(after));
    struct value value = fixture_try(text_string(&text));
    text_free(&text);
    return value;
}

static void nesting_is_limited_and_length_is_not(void **state) {
    (void)state;
    const char *const nests[][2] = {{"(", ")"}, {"abs(", ")"}, {"-", ""}, {"-(", ")"}, {"", "**1"}};
    for (size_t i = 0; i < COUNT_OF(nests); i++) {
        assert_int_equal(try_repeated(nests[i][0], nests[i][1], 100).kind, VALUE_ARRAY);
        assert_int_equal(try_repeated(nests[i][0], nests[i][1], 101).kind, VALUE_FAILED);
        assert_int_equal(try_repeated(nests[i][0], nests[i][1], 100000).kind, VALUE_FAILED);
        assert_non_null(strstr(fixture_builder()->error->message, "more than 100 deep"));
    }
    assert_int_equal(try_repeated("", " + f32", 50000).kind, VALUE_ARRAY);
    assert_int_equal(try_repeated("", "[::-1].T", 10000).kind, VALUE_ARRAY);
}

static void every_row_of_the_table_is_well_formed(void **state) {
    (void)state;
    for (size_t i = 0; i < operation_count; i++) {
        const struct operation *row = &operation_table[i];
        assert_ptr_equal(operation_find(row->form, row->name), row);
        if (row->form != FORM_FUNCTION)
            continue;
        struct label opening = label_format("%s(", row->name);
        assert_memory_equal(row->signature, opening.text, strlen(opening.text));
        assert_int_equal(row->signature[strlen(row->signature) - 1], ')');
        int parameters = 1;
        for (const char *letter = row->signature; *letter; letter++)
            parameters += (*letter == ',') - (*letter == '*');
        assert_true(parameters <= MAX_PARAMETERS);
        fixture_try(label_format("%s()", row->name).text);
        assert_non_null(strstr(fixture_builder()->error->message, "missing argument"));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(literals_are_pythons, fixture_reset),
        cmocka_unit_test_teardown(precedence_is_pythons, fixture_reset),
        cmocka_unit_test_teardown(bad_syntax_says_where_and_what_to_write, fixture_reset),
        cmocka_unit_test_teardown(bad_names_and_arguments_get_the_nearest_right_one, fixture_reset),
        cmocka_unit_test_teardown(names_exclude_functions_and_keywords, fixture_reset),
        cmocka_unit_test_teardown(nesting_is_limited_and_length_is_not, fixture_reset),
        cmocka_unit_test_teardown(every_row_of_the_table_is_well_formed, fixture_reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
