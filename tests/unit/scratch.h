// A temporary working folder for tests that need files.
#ifndef GPUBATCH_TESTS_UNIT_SCRATCH_H
#define GPUBATCH_TESTS_UNIT_SCRATCH_H

#include <stddef.h>

// cmocka fixtures: the first makes the folder and enters it, the second leaves and removes it.
int scratch_enter(void **state);
int scratch_leave(void **state);

void scratch_write(const char *path, const void *data, size_t size);
void scratch_write_text(const char *path, const char *text);
// Fails the test, showing both, unless `message` holds `part`.
void assert_mentions(const char *message, const char *part);

#endif
