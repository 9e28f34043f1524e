// Opening job files: the schema, its messages and its limits. Results are tested in tests/jobs.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include "job/job.h"
#include "tests/unit/scratch.h"

// After the product's headers, since it defines a macro `fail`.
#include <cmocka.h>

static struct job job;
static struct error error;

static enum status open_text(const char *text, const char *override) {
    job_close(&job);
    error = (struct error){0};
    scratch_write_text("j.yaml", text);
    return job_open(&job, "j.yaml", &override, override != NULL, &error);
}

static void open_valid(const char *text, const char *override) {
    if (open_text(text, override) != STATUS_OK)
        fail_msg("%s", error.message);
}

static void assert_refused(const char *text, const char *cause) {
    if (open_text(text, NULL) != STATUS_INVALID)
        fail_msg("not refused: %s", text);
    assert_true(error.located);
    assert_mentions(error.message, cause);
}

static struct label with_dataset(const char *dataset) {
    return label_format("params: {n: 3}\ndatasets:\n  x: %s\noutputs: {x: x.npy}\n", dataset);
}

static void write_input(const char *path) {
    struct text file = {0};
    text_format(&file, "\223NUMPY\1%c%c%c%-53s\n", 0, 54, 0,
                "{'descr':'<f2','fortran_order':False,'shape':(2,)}");
    text_append(&file, "1234", 4);
    scratch_write(path, file.data, file.length);
    text_free(&file);
}

static void test_params(void **state) {
    (void)state;
    const char *text = "params: {night: 0301, cut: 3.0}\n"
                       "operations: {y: $cut ** 2}\n"
                       "outputs:\n  y: out/${night}_$cut$$.npy\n";
    open_valid(text, NULL);
    assert_string_equal(job.name, "j");
    assert_string_equal(job.outputs[0].path, "out/0301_3.0$.npy");
    open_valid(text, "cut=-3e0");
    assert_true(job.params[1].value.f64 == -3 && job.outputs[0].node->constant.value.f64 == 9);
    open_valid(text, "night='7'");
    assert_string_equal(job.params[0].text, "7");
    assert_int_equal(open_text(text, "cot=1"), STATUS_INVALID);
    assert_mentions(error.message, "did you mean 'cut'?");
}

static void test_dataset_types_and_shapes(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"in.npy", "float32", "(2,)"},
        {"{values: 2}", "int64", "()"},
        {"{values: []}", "float64", "(0,)"},
        {"{values: [[true], [false]]}", "bool", "(2, 1)"},
        {"{values: [1, .nan, inf, n / 2]}", "float64", "(4,)"},
        {"{values: [1, 2j]}", "complex128", "(2,)"},
        {"{values: [1e3, -1], dtype: int16}", "int16", "(2,)"},
        {"{generate: full, shape: [], value: 1}", "int64", "()"},
        {"{generate: arange, shape: [n, $n, 2 * n]}", "int64", "(3, 3, 6)"},
        {"{generate: arange, shape: 1e3, step: 0.5}", "float64", "(1000,)"},
        {"{generate: normal, shape: '(n, 2)', seed: 2**64 - 1}", "float64", "(3, 2)"},
        {"{generate: uniform, shape: 2, seed: 0, low: -n, dtype: float32}", "float32", "(2,)"},
        {"{generate: integers, shape: 2, seed: 0, high: 18446744073709551616, dtype: uint64}",
         "uint64", "(2,)"},
        {"{generate: integers, shape: 2, seed: 0, low: -128, high: 128, dtype: int8}", "int8",
         "(2,)"},
        {"{generate: bits, shape: 2, seed: 0}", "uint32", "(2,)"},
    };
    write_input("in.npy");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        open_valid(with_dataset(cases[i][0]).text, NULL);
        assert_string_equal(dtypes[job.outputs[0].node->dtype].name, cases[i][1]);
        assert_string_equal(shape_format(&job.outputs[0].node->shape).text, cases[i][2]);
    }
}

static void test_bad_datasets(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"gone.npy", "j.yaml:3:6: cannot open gone.npy"},
        {"a/$n_1.npy", "j.yaml:3:8: unknown param 'n_1'; did you mean '${n}_1'?"},
        {"$HOME/a.npy", "environment is never read"},
        {"a*.npy", "j.yaml:3:6: no file matches a*.npy"},
        {"[gone.npy, b.npy]", "cannot open gone.npy"},
        {"{path: []}", "the list of files is empty"},
        {"[1, 2]", "{values: ...}"},
        {"{path: a.bin, format: raw, dtype: '>x2'}", "unknown dtype '>x2'"},
        {"{pth: a.npy}", "did you mean 'path'?"},
        {"{path: a.npy, values: 1}", "both"},
        {"{values: [[1, 2], [3]]}", "j.yaml:3:24: the values are ragged"},
        {"{values: [1, [2]]}", "ragged"},
        {"{values: [256], dtype: uint8}", "does not fit uint8"},
        {"{values: [1.5], dtype: int32}", "does not fit int32"},
        {"{values: [1e39], dtype: float32}", "does not fit float32"},
        {"{values: [-9223372036854775809], dtype: int64}", "does not fit int64"},
        {"{values: [1], dtype: flaot32}", "did you mean 'float32'?"},
        {"{generate: normal, shape: 2}", "lacks 'seed'"},
        {"{generate: nromal}", "did you mean 'normal'?"},
        {"{generate: bits, shape: 2, seed: 2**64}", "seed must be"},
        {"{generate: bits, shape: 2, seed: -1}", "seed must be"},
        {"{generate: bits, shape: [x], seed: 1}", "only params"},
        {"{generate: bits, shape: [2.5], seed: 1}", "must be an integer"},
        {"{generate: bits, shape: [-1], seed: 1}", "negative"},
        {"{generate: bits, shape: [1e30], seed: 1}", "2^48"},
        {"{generate: bits, shape: [1, 1, 1, 1, 1, 1, 1, 1, 1], seed: 1}", "8 dimensions"},
        {"{generate: uniform, shape: 2, seed: 1, low: 2}", "high is below low"},
        {"{generate: uniform, shape: 2, seed: 1, dtype: int8}", "float32 or float64"},
        {"{generate: normal, shape: 2, seed: 1, std: -1}", "negative"},
        {"{generate: integers, shape: 2, seed: 1, high: 129, dtype: int8}", "does not fit"},
        {"{generate: integers, shape: 2, seed: 1, high: 0}", "above low"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(with_dataset(cases[i][0]).text, cases[i][1]);
}

static void test_bad_jobs(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"", "empty"},
        {"- 1", "must be a mapping"},
        {"version: 2", "version must be 1"},
        {"output: {}", "did you mean 'outputs'?"},
        {"sweep: []", "sweep must be a mapping"},
        {"validate: 0%", "j.yaml:1:11:"},
        {"params: {a: [1]}", "a number, a boolean or a string"},
        {"params: {a-b: 1}", "cannot name"},
        {"params: {a: 1}\noperations: {a: 2}", "already the name of a param, on line 1"},
        {"operations: {a: b, b: c + 1, c: b}", "cycle b -> c -> b"},
        {"operations: {a: [1]}", "quote it"},
        {"operations: {a: 1}", "do nothing"},
        {"operations: {total: 1}\noutputs: {totl: print}", "did you mean 'total'?"},
        {"operations: {a: 1}\noutputs: {a: pirnt}", "did you mean 'print'?"},
        {"operations: {a: 1}\noutputs: {a: {print: yes}}", "true or false"},
        {"operations: {a: 1}\noutputs: {a: a.xlsx}", "end its name in one of .npy"},
        {"operations: {a: 1}\noutputs: {a: {path: a.npy, dtype: bfloat16}}", "cannot hold"},
        {"operations: {a: arange(10001)}\noutputs: {a: print}", "10,000"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(cases[i][0], cases[i][1]);
}

static void test_outputs_that_collide(void **state) {
    (void)state;
    write_input("data.npy");
    assert_int_equal(link("data.npy", "hard.npy") | symlink("data.npy", "soft.npy") |
                         mkdir("folder.npy", 0777) | symlink("new", "dangling") |
                         symlink("j.yaml", "job.npy") | symlink("loop", "loop"),
                     0);
    static const char *const cases[][2] = {
        {"./data.npy", "also the input 'x'"},
        {"soft.npy", "also the input 'x'"},
        {"absent/../data.npy", "also the input 'x'"},
        {"job.npy", "also the job file"},
        {"new//a.npy", "also the output 'x'"},
        {"dangling/a.npy", "also the output 'x'"},
        {"folder.npy", "is a folder"},
        {"data.npy/a.npy", "Not a directory"},
        {"loop/a.npy", "symbolic links"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(label_format("datasets: {x: data.npy}\noperations: {y: x + 1}\n"
                                    "outputs: {x: new/a.npy, y: %s}",
                                    cases[i][0])
                           .text,
                       cases[i][1]);
    open_valid("datasets: {x: data.npy}\noutputs: {x: hard.npy}", NULL);
}

static void test_shared_seed_warns(void **state) {
    (void)state;
    open_valid("datasets:\n  a: &a {generate: bits, shape: 1, seed: 7}\n  b: *a\nexpect: a == b",
               NULL);
    assert_int_equal(job.warning_count, 1);
    assert_mentions(job.warnings[0], "'a' and 'b' share the seed 7");
}

static void test_longest_chain(void **state) {
    (void)state;
    struct text text = {0};
    text_format(&text, "datasets: {s0: {values: [1]}}\noutputs: {s%d: print}\noperations:\n",
                MAX_STEPS);
    for (int step = MAX_STEPS; step > 0; step--)
        text_format(&text, "  s%d: s%d + 1\n", step, step - 1);
    open_valid(text_string(&text), NULL);
    text_format(&text, "  another: 1\n");
    assert_refused(text_string(&text), "limit of 10,000 steps");
    text_free(&text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_params),
        cmocka_unit_test(test_dataset_types_and_shapes),
        cmocka_unit_test(test_bad_datasets),
        cmocka_unit_test(test_bad_jobs),
        cmocka_unit_test(test_outputs_that_collide),
        cmocka_unit_test(test_shared_seed_warns),
        cmocka_unit_test(test_longest_chain),
    };
    int failures = cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
    job_close(&job);
    return failures;
}
