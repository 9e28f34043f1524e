// These tests read flags and config files through options_parse.
#include <glob.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/options.h"
#include "tests/unit/scratch.h"

// cmocka.h comes after the product's headers, since it defines a macro `fail`.
#include <cmocka.h>

static struct options options;
static struct error error;
static glob_t examples; // absolute paths of the files in configs/

// Parses `line`, cut at spaces, into the variables above.
static enum status parse(enum command_id command, const char *line) {
    static char words[1024];
    char *arguments[32];
    int count = 0;
    snprintf(words, sizeof words, "%s", line);
    for (char *word = strtok(words, " "); word; word = strtok(NULL, " "))
        arguments[count++] = word;
    options_free(&options);
    error = (struct error){0};
    return options_parse(&options, command, count, arguments, &error);
}

static void parse_run(const char *line) {
    if (parse(COMMAND_RUN, line) != STATUS_OK)
        fail_msg("%s", error.message);
}

static void test_defaults(void **state) {
    (void)state;
    parse_run("");
    assert_string_equal(options.settings.devices, "auto");
    assert_string_equal(options.settings.logs, "logs");
    assert_int_equal(options.settings.chunk_size, 0);
    assert_null(options.settings.keep_kernels);
    assert_false(options.settings.overrides_validation || options.json || options.help);
}

static void test_flags_among_operands(void **state) {
    (void)state;
    parse_run(
        "a --threads 3 --json b --set=x=1 --set y=-2 --devices=0,cpu --validate 5% -- --help");
    assert_int_equal(options.operand_count, 3);
    assert_string_equal(options.operands[1], "b");
    assert_string_equal(options.operands[2], "--help");
    assert_int_equal(options.override_count, 2);
    assert_string_equal(options.overrides[0], "x=1");
    assert_int_equal(options.settings.threads, 3);
    assert_string_equal(options.settings.devices, "0,cpu");
    assert_true(options.json && !options.help && options.settings.overrides_validation);
    assert_true(options.settings.validation.share == 0.05);
}

static void test_sizes(void **state) {
    (void)state;
    static const struct {
        const char *text;
        int64_t bytes;
    } cases[] = {
        {"64MiB", 64 << 20}, {"1.5GB", 1500000000}, {"4096", 4096}, {"1e6", 1000000}, {"1", 1},
        {"2k", 2048},        {"1_000B", 1000}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        parse_run(label_format("--chunk-size %s", cases[i].text).text);
        assert_int_equal(options.settings.chunk_size, cases[i].bytes);
    }
}

static void test_bad_flags(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"--chunksize 1", "did you mean '--chunk-size'?"},
        {"--check", "does not take --check"},
        {"--json=1", "takes no value"},
        {"--logs", "needs a value"},
        {"--logs --json", "needs a value"},
        {"--logs=", "cannot be empty"},
        {"--threads 0", "from 1 to"},
        {"--threads 1.5", "an integer"},
        {"--streams 99999999999", "from 1 to"},
        {"--chunk-size 0", "from 1 to"},
        {"--chunk-size -1", "takes a size"},
        {"--chunk-size nan", "takes a size"},
        {"--chunk-size 1e999", "from 1 to"},
        {"--host-memory 4parsecs", "takes a size"},
        {"--devices 0,,1", "is none of them"},
        {"--devices -1", "is none of them"},
        {"--devices gpu,cpu", "cannot be part of a list"},
        {"--devices CPU", "did you mean 'cpu'?"},
        {"--validate ful", "did you mean 'full'?"},
        {"--validate 0%", "above 0%"},
        {"--validate 101%", "up to 100%"},
        {"--validate 5", "such as 5%"},
        {"--set x", "name=value"},
        {"--config missing.yaml", "cannot open missing.yaml"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(parse(COMMAND_RUN, cases[i][0]), STATUS_INVALID);
        assert_mentions(error.message, cases[i][1]);
    }
}

static void test_device_limit(void **state) {
    (void)state;
    struct label line = {"--devices 0"};
    for (int i = 1; i < MAX_DEVICE_ENTRIES; i++)
        line = label_format("%s,0", line.text);
    parse_run(line.text);
    assert_int_equal(parse(COMMAND_RUN, label_format("%s,0", line.text).text), STATUS_INVALID);
}

static void test_flags_override_configs(void **state) {
    (void)state;
    scratch_write_text("c.yaml", "threads: 2\ndevices: [0, cpu]\nchunk_size: 1 MiB\nlogs: here\n");
    parse_run("--threads 5 --config c.yaml");
    assert_int_equal(options.settings.threads, 5);
    assert_int_equal(options.settings.chunk_size, 1 << 20);
    assert_string_equal(options.settings.logs, "here");
    assert_string_equal(options.settings.devices, "0,cpu");
    assert_int_equal(options.settings.devices_place.line, 2);
    parse_run("--config c.yaml --devices 1");
    assert_null(options.settings.devices_place.file);
    assert_int_equal(parse(COMMAND_DEVICES, "--config c.yaml --check"), STATUS_OK);
    scratch_write_text("c.yaml", "devices: 3");
    parse_run("--config c.yaml");
    assert_string_equal(options.settings.devices, "3");
}

static void test_bad_configs(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"chunk-size: 1", "c.yaml:1:1: unknown key 'chunk-size' in the config; did you mean"},
        {"\nthreads: many", "c.yaml:2:10: threads takes an integer"},
        {"logs: [a]", "c.yaml:1:7: logs must be a single value"},
        {"devices: []", "c.yaml:1:10: devices takes"},
        {"devices: [[0]]", "c.yaml:1:11: a device must be"},
        {"- 1", "c.yaml:1:1: the config must be a mapping"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        scratch_write_text("c.yaml", cases[i][0]);
        assert_int_equal(parse(COMMAND_RUN, "--config c.yaml"), STATUS_INVALID);
        assert_mentions(error.message, cases[i][1]);
    }
}

static void test_example_configs(void **state) {
    (void)state;
    assert_true(examples.gl_pathc >= 3);
    for (size_t i = 0; i < examples.gl_pathc; i++) {
        char *arguments[] = {"--config", examples.gl_pathv[i]};
        options_free(&options);
        error = (struct error){0};
        if (options_parse(&options, COMMAND_RUN, 2, arguments, &error) != STATUS_OK)
            fail_msg("%s", error.message);
    }
}

static void test_help_follows_the_command(void **state) {
    (void)state;
    struct text help = {0};
    options_describe(COMMAND_OPS, &help);
    assert_mentions(text_string(&help), "--json");
    assert_null(strstr(text_string(&help), "--threads"));
    options_describe(COMMAND_CHECK, &help);
    assert_mentions(text_string(&help), "--threads N");
    text_free(&help);
}

int main(void) {
    char *configs = realpath("configs", NULL);
    if (configs)
        glob(label_format("%s/*.yaml", configs).text, 0, NULL, &examples);
    free(configs);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_defaults),
        cmocka_unit_test(test_flags_among_operands),
        cmocka_unit_test(test_sizes),
        cmocka_unit_test(test_bad_flags),
        cmocka_unit_test(test_device_limit),
        cmocka_unit_test(test_flags_override_configs),
        cmocka_unit_test(test_bad_configs),
        cmocka_unit_test(test_example_configs),
        cmocka_unit_test(test_help_follows_the_command),
    };
    int failures = cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
    options_free(&options);
    globfree(&examples);
    return failures;
}
