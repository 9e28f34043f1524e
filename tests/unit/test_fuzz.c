// Replays the seeds and findings of tests/fuzz through their targets. Runs in the project's root.
#include <glob.h>
#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/scratch.h"

#include <cmocka.h>

enum {
    MAX_INPUT_BYTES = 1 << 20
};

static char folder[PATH_MAX];

static void replay(const struct fuzz_target *target, const char *path) {
    struct text input = {0};
    struct error error = {0};
    require_success(file_load(path, MAX_INPUT_BYTES, &input, &error), &error);
    // A target aborts, so this is what names the input.
    fprintf(stderr, "%s\n", path);
    target->run(text_string(&input), input.length);
    text_free(&input);
}

static void test_target(void **state) {
    const struct fuzz_target *target = *state;
    struct text pattern = {0};
    text_format(&pattern, "%s/{seeds,findings}/%s/*", folder, target->name);
    glob_t inputs;
    assert_int_equal(glob(text_string(&pattern), GLOB_BRACE, NULL, &inputs), 0);
    if (target->prepare)
        target->prepare();
    for (size_t i = 0; i < inputs.gl_pathc; i++)
        replay(target, inputs.gl_pathv[i]);
    globfree(&inputs);
    text_free(&pattern);
}

int main(void) {
    require(realpath("tests/fuzz", folder), "this runs in the project's root");
    int failures = 0;
    for (const struct fuzz_target *const *target = fuzz_targets; *target; target++) {
        const struct CMUnitTest tests[] = {
            {(*target)->name, test_target, scratch_enter, scratch_leave, (void *)*target}};
        failures += cmocka_run_group_tests(tests, NULL, NULL);
    }
    return failures != 0;
}
