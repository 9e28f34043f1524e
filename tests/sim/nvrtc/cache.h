// The test cache keeps compiled kernels from one run of the tests to the next, in the folder that
// GPUBATCH_TEST_CACHE names. Without that variable there is none. An entry that is damaged, or that
// cannot be read or written, counts as absent. Callers store only what compiled without an error.
#ifndef GPUBATCH_SIM_NVRTC_CACHE_H
#define GPUBATCH_SIM_NVRTC_CACHE_H

#include <stdbool.h>
#include <xxhash.h>

#include "program.h"

// Adds `text` to a key, which starts as zero. It must come to cover all that decides the results.
void test_cache_add(XXH128_hash_t *key, const char *text);

// Replaces `results`, which the caller owns, with the entry's. Returns false if there is no entry.
bool test_cache_load(XXH128_hash_t key, struct bytes results[RESULT_PARTS]);

void test_cache_store(XXH128_hash_t key, const struct bytes results[RESULT_PARTS]);

#endif
