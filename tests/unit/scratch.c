#include "tests/unit/scratch.h"

#include <ftw.h>
#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

static char folder[PATH_MAX], previous[PATH_MAX];

int scratch_enter(void **state) {
    (void)state;
    const char *parent = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/gpubatch-test-XXXXXX", parent ? parent : "/tmp");
    return getcwd(previous, sizeof previous) && mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_entry(const char *path, const struct stat *file, int type, struct FTW *walk) {
    (void)file, (void)type, (void)walk;
    return remove(path);
}

int scratch_leave(void **state) {
    (void)state;
    return chdir(previous) == 0 ? nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS) : -1;
}

void scratch_write(const char *path, const void *data, size_t size) {
    FILE *file = fopen(path, "wb");
    if (!file) {
        fail_msg("cannot create %s", path);
        return;
    }
    size_t written = fwrite(data, 1, size, file);
    assert_int_equal(fclose(file), 0);
    assert_int_equal(written, size);
}

void scratch_write_text(const char *path, const char *text) {
    scratch_write(path, text, strlen(text));
}

void assert_mentions(const char *message, const char *part) {
    if (!strstr(message, part))
        fail_msg("\"%s\" lacks \"%s\"", message, part);
}
