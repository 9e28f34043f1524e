#include "base/fingerprint.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

void fingerprint_add(struct fingerprint *fingerprint, const void *data, size_t size) {
    XXH128_hash_t piece = XXH3_128bits(data, size);
    const uint64_t words[] = {fingerprint->high, fingerprint->low, piece.high64, piece.low64};
    XXH128_hash_t both = XXH3_128bits(words, sizeof words);
    *fingerprint = (struct fingerprint){both.high64, both.low64};
}

void fingerprint_add_text(struct fingerprint *fingerprint, const char *text) {
    fingerprint_add(fingerprint, text, strlen(text));
}

void fingerprint_add_path(struct fingerprint *fingerprint, const char *path) {
    char real[PATH_MAX];
    fingerprint_add_text(fingerprint, realpath(path, real) ? real : path);
}

struct label fingerprint_text(struct fingerprint fingerprint) {
    return label_format("%016" PRIx64 "%016" PRIx64, fingerprint.high, fingerprint.low);
}
