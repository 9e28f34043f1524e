#include "cache.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LARGEST_PART ((size_t)256 << 20)

// An entry's file is this header, then the bytes of each part.
struct header {
    size_t sizes[RESULT_PARTS];
    uint64_t checksum;
};

void test_cache_add(XXH128_hash_t *key, const char *text) {
    XXH128_hash_t pair[] = {*key, XXH3_128bits(text, strlen(text))};
    *key = XXH3_128bits(pair, sizeof pair);
}

// Returns false if there is no cache.
static bool locate(char path[PATH_MAX], XXH128_hash_t key, const char *ending) {
    const char *folder = getenv("GPUBATCH_TEST_CACHE");
    return folder && *folder &&
           snprintf(path, PATH_MAX, "%s/%016" PRIx64 "%016" PRIx64 ".kernel%s", folder, key.high64,
                    key.low64, ending) < PATH_MAX;
}

static uint64_t checksum(XXH128_hash_t key, const struct bytes results[RESULT_PARTS]) {
    uint64_t sum = key.low64;
    for (int part = 0; part < RESULT_PARTS; part++)
        sum = XXH3_64bits_withSeed(results[part].data, results[part].size, sum);
    return sum;
}

bool test_cache_load(XXH128_hash_t key, struct bytes results[RESULT_PARTS]) {
    char path[PATH_MAX];
    FILE *file = locate(path, key, "") ? fopen(path, "re") : NULL;
    if (!file)
        return false;
    struct header header = {0};
    struct bytes loaded[RESULT_PARTS] = {0};
    bool whole = fread(&header, sizeof header, 1, file) == 1;
    for (int part = 0; whole && part < RESULT_PARTS; part++) {
        size_t size = header.sizes[part];
        loaded[part] = (struct bytes){size < LARGEST_PART ? calloc(size + 1, 1) : NULL, size};
        whole = loaded[part].data && fread(loaded[part].data, 1, size, file) == size;
    }
    whole = whole && header.checksum == checksum(key, loaded);
    futimens(fileno(file), NULL); // tests/conftest.py removes the entries that have gone unused
    fclose(file);
    for (int part = 0; part < RESULT_PARTS; part++) {
        free(whole ? results[part].data : loaded[part].data);
        if (whole)
            results[part] = loaded[part];
    }
    return whole;
}

void test_cache_store(XXH128_hash_t key, const struct bytes results[RESULT_PARTS]) {
    char path[PATH_MAX], draft[PATH_MAX];
    int descriptor = locate(path, key, "") && locate(draft, key, "-XXXXXX") ? mkstemp(draft) : -1;
    if (descriptor < 0)
        return;
    struct header header = {.checksum = checksum(key, results)};
    for (int part = 0; part < RESULT_PARTS; part++)
        header.sizes[part] = results[part].size;
    bool written = write(descriptor, &header, sizeof header) == sizeof header;
    for (int part = 0; written && part < RESULT_PARTS; part++)
        written = !results[part].size || write(descriptor, results[part].data,
                                               results[part].size) == (ssize_t)results[part].size;
    if (close(descriptor) != 0 || !written || rename(draft, path) != 0)
        unlink(draft);
}
