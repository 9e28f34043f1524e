// YAML files as trees: scalars, aliases, limits, encodings and messages.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "job/yaml/document.h"
#include "tests/unit/scratch.h"

// After the product's headers, since it defines a macro `fail`.
#include <cmocka.h>

static struct arena arena;

static int free_arena(void **state) {
    (void)state;
    arena_free(&arena);
    return 0;
}

static const struct item *parse_bytes(const char *data, size_t size) {
    struct document document;
    struct error error = {0};
    if (document_parse(&document, &arena, "j.yaml", data, size, &error) != STATUS_OK)
        fail_msg("%s", error.message);
    return document.root;
}

static const struct item *parse(const char *text) {
    return parse_bytes(text, strlen(text));
}

static void assert_refused(const char *text, const char *place, const char *cause) {
    struct document document;
    struct error error = {0};
    assert_int_equal(document_parse(&document, &arena, "j.yaml", text, strlen(text), &error),
                     STATUS_INVALID);
    assert_mentions(error.message, label_format("j.yaml:%s", place).text);
    assert_mentions(error.message, cause);
}

static void test_numbers(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"1e-5", "float64", "1e-05"},
        {"1e3", "float64", "1000.0"},
        {"1.23e5", "float64", "123000.0"},
        {"-.5", "float64", "-0.5"},
        {"2.", "float64", "2.0"},
        {"1_000.5", "float64", "1000.5"},
        {"-.inf", "float64", "-inf"},
        {".NaN", "float64", "nan"},
        {"0", "int64", "0"},
        {"+1_000", "int64", "1000"},
        {"0xff", "int64", "255"},
        {"0o17", "int64", "15"},
        {"-9223372036854775808", "int64", "-9223372036854775808"},
        {"18446744073709551615", "uint64", "18446744073709551615"},
        {"18446744073709551616", "float64", "1.8446744073709552e+19"},
        {"True", "bool", "true"},
        {"false", "bool", "false"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct item *item = parse(cases[i][0]);
        assert_int_equal(item->kind, ITEM_NUMBER);
        assert_string_equal(dtypes[item->dtype].name, cases[i][1]);
        assert_string_equal(dtype_format_element(item->dtype, item->value).text, cases[i][2]);
    }
}

static void test_text_and_null(void **state) {
    (void)state;
    static const char *const texts[] = {"on", "no", "0301", "2026-03-01", "12:30", "'5'", "!!str 5",
                                        "1e", "1_", "_1",   ".",          "0x",    "nan", "1.2.3"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_int_equal(parse(texts[i])->kind, ITEM_TEXT);
    assert_int_equal(parse("")->kind, ITEM_NULL);
    assert_int_equal(parse("# only a comment\n")->kind, ITEM_NULL);
    assert_int_equal(mapping_get(parse("a:"), "a")->kind, ITEM_NULL);
}

static void test_places(void **state) {
    (void)state;
    const struct item *root = parse("a: >\n  x\nb:  [1, 2]\nc: |\n    y\n");
    struct place second = mapping_get(root, "b")->items[1]->place;
    assert_int_equal(second.line, 3);
    assert_int_equal(second.column, 9);
    assert_int_equal(mapping_get(root, "c")->place.line, 5);
    assert_int_equal(mapping_get(root, "c")->place.column, 5);
}

static void test_merges(void **state) {
    (void)state;
    const struct item *root =
        parse("a: &a {n: 1, m: 2}\nb: &b {m: 3, k: 4}\nc: {<<: [*a, *b], n: 5}\n");
    const struct item *merged = mapping_get(root, "c");
    assert_int_equal(merged->count, 3);
    assert_string_equal(mapping_get(merged, "n")->text, "5");
    assert_string_equal(mapping_get(merged, "m")->text, "2");
    assert_string_equal(mapping_get(merged, "k")->text, "4");
}

static void test_refusals(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"n: 1\nm: 2\nn: 3\n", "3:1", "duplicate key 'n': it is already given on line 1"},
        {"a: {<<: {}, <<: {}}", "1:13", "duplicate key '<<'"},
        {"<<: 5", "1:1", "merges mappings"},
        {"a: &a [1, *a]", "1:11", "cycle"},
        {"a: 1\n---\nb: 2\n", "2:1", "second YAML document"},
        {"a: *x", "1:4", "quote it"},
        {"a: !mask", "1:4", "quote it"},
        {"a: x[1: 3]", "1:7", "quote it"},
        {"a: [1, 2] + x", "1:11", "quote it"},
        {"a: - x", "1:4", "quote it"},
        {"a: {path: ${n}.npy}", "1:12", "quote it"},
        {"a: {z: sum(x, axis=0)}", "1:8", "quote it"},
        {"a: \"C:\\data\"", "1:7", "single ones"},
        {"é: \"\\\\\\\"é\\q\"", "1:10", "single ones"},
        {"a: \"C:\\users\"", "1:9", "single ones"},
        {"a: \"\\ud800\"", "1:7", "single ones"},
        {"a: \"x\\\\x", "1:9", "not closed"},
        {"a: 'it''s \\", "1:12", "not closed"},
        {"a: 1\n\"b\"\n\\c", "3:1", "indentation"},
        {"a: !b%zz 1", "1:6", "quote it"},
        {"a:\n\tb: 1\n", "2:1", "not tabs"},
        {"a:\n    b: 1\n  c: 2\n", "3:3", "indentation"},
        {"a: [1, 2\n", "2:1", "not closed"},
        {"a: \"x\\0y\"", "1:4", "zero byte"},
        {"a: 1\nb: \1", "2:4", "not a YAML text file"},
        {"[a]: 1", "1:1", "a key cannot be a list"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(cases[i][0], cases[i][1], cases[i][2]);
}

static struct label nested(int depth, const char *inside) {
    struct label text = label_format("%s", inside);
    for (int i = 0; i < depth; i++)
        text = label_format("[%s]", text.text);
    return text;
}

static void test_limits(void **state) {
    (void)state;
    assert_int_equal(parse(nested(32, "1").text)->height, 32);
    assert_refused(nested(33, "1").text, "1:33", "limit of 32");
    assert_refused(label_format("- &a %s\n- %s", nested(20, "1").text, nested(20, "*a").text).text,
                   "2:", "limit of 32");
    struct text bomb = {0};
    text_format(&bomb, "- &a0 []\n");
    for (int i = 0; i < 25; i++)
        text_format(&bomb, "- &a%d [*a%d, *a%d, *a%d]\n", i + 1, i, i, i);
    assert_refused(text_string(&bomb), "", "limit of 1 MiB");
    text_free(&bomb);
}

static void test_many_keys(void **state) {
    (void)state;
    struct text text = {0};
    for (int i = 0; i < 50000; i++)
        text_format(&text, "k%d: %d\n", i, i);
    const struct item *root = parse(text_string(&text));
    text_free(&text);
    for (int i = 0; i < 50000; i++)
        assert_int_equal(mapping_get(root, label_format("k%d", i).text)->value.i64, i);
    assert_null(mapping_get(root, "k"));
}

static void test_files_from_windows(void **state) {
    (void)state;
    static const struct {
        const char *data;
        size_t size;
    } cases[] = {
        {"\357\273\277a: \303\251\342\202\254\r\n", 13},
        {"a: \351\200\r\n", 7},
        {"\377\376a\0:\0 \0\351\0\254\040\r\0\n\0", 16},
        {"\376\377\0a\0:\0 \0\351\040\254", 12},
        {"a\0:\0 \0\351\0\254\040", 10},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(mapping_get(parse_bytes(cases[i].data, cases[i].size), "a")->text,
                            "\u00e9\u20ac");
    assert_string_equal(parse_bytes("\377\376\075\330\000\336", 6)->text, "\U0001f600");
    assert_refused("\377\376\075\330", "1:1", "UTF-16");
    assert_refused("n: 1\r\nn: 2\r\n", "2:1", "duplicate");
}

static void test_unknown_keys(void **state) {
    (void)state;
    static const char *const known[] = {"shape", "dtype", NULL};
    static const char *const cases[][2] = {
        {"dtype: 1\nshpae: 2", "j.yaml:2:1: unknown key 'shpae' in it; did you mean 'shape'?"},
        {"colour: 1", "the keys are shape, dtype"},
        {"{shape:3}", "space after the colon"},
        {"[shape]", "must be a mapping"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error error = {0};
        assert_int_equal(mapping_check_keys(parse(cases[i][0]), known, "it", &error),
                         STATUS_INVALID);
        assert_mentions(error.message, cases[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_numbers),      cmocka_unit_test(test_text_and_null),
        cmocka_unit_test(test_places),       cmocka_unit_test(test_merges),
        cmocka_unit_test(test_refusals),     cmocka_unit_test(test_limits),
        cmocka_unit_test(test_many_keys),    cmocka_unit_test(test_files_from_windows),
        cmocka_unit_test(test_unknown_keys),
    };
    return cmocka_run_group_tests(tests, NULL, free_arena);
}
