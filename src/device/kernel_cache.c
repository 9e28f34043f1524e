#include "device/kernel_cache.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/file.h"

#define LARGEST_ENTRY ((size_t)256 << 20)

// Writes the path of the cache's folder, followed by `suffix`. Returns false if there is no cache.
static bool locate(char path[PATH_MAX], const char *suffix) {
    static const char *const choices[][2] = {
        {"GPUBATCH_CACHE", ""}, {"XDG_CACHE_HOME", "/gpubatch"}, {"HOME", "/.cache/gpubatch"}};
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        const char *base = getenv(choices[i][0]);
        if (base && base[0])
            return snprintf(path, PATH_MAX, "%s%s/%s", base, choices[i][1], suffix) < PATH_MAX;
    }
    return false;
}

struct label kernel_cache_key(uint64_t identity, const char *source, const char *target) {
    XXH128_hash_t hash = XXH3_128bits_withSeed(source, strlen(source), identity);
    return label_format("%016" PRIx64 "%016" PRIx64 ".%s", hash.high64, hash.low64, target);
}

// Returns the checksum that follows the image in an entry's file.
static uint64_t checksum(const char *key, const char *image, size_t length) {
    return XXH3_64bits_withSeed(image, length, XXH3_64bits(key, strlen(key)));
}

bool kernel_cache_load(const char *key, struct text *image) {
    char path[PATH_MAX];
    struct error ignored = {0};
    uint64_t stored = 0;
    if (locate(path, key) && file_load(path, LARGEST_ENTRY, image, &ignored) == STATUS_OK &&
        image->length > sizeof stored) {
        image->length -= sizeof stored;
        memcpy(&stored, image->data + image->length, sizeof stored);
        if (stored == checksum(key, image->data, image->length))
            return true;
    }
    text_free(image);
    return false;
}

void kernel_cache_store(const char *key, const struct text *image) {
    char path[PATH_MAX];
    struct error ignored = {0};
    uint64_t sum = checksum(key, image->data, image->length);
    struct text entry = {0};
    text_append(&entry, image->data, image->length);
    text_append(&entry, (const char *)&sum, sizeof sum);
    if (!entry.failed && locate(path, "") && file_make_folders(path, &ignored) == STATUS_OK &&
        locate(path, key))
        file_store(path, entry.data, entry.length, &ignored);
    text_free(&entry);
}
