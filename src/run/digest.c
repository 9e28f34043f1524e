#include "run/digest.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#define BLOCK_BYTES 65536

struct open_block {
    struct open_block *next;
    int64_t index, filled;
    char data[BLOCK_BYTES];
};

void digest_start(struct digest *digest, int64_t bytes) {
    *digest = (struct digest){.bytes = bytes};
    pthread_mutex_init(&digest->lock, NULL);
}

static int64_t block_length(const struct digest *digest, int64_t index) {
    return min_int64(digest->bytes - index * BLOCK_BYTES, BLOCK_BYTES);
}

static __uint128_t hash_block(const struct digest *digest, int64_t index, const char *data) {
    XXH128_hash_t hash =
        XXH3_128bits_withSeed(data, (size_t)block_length(digest, index), (uint64_t)index);
    return (__uint128_t)hash.high64 << 64 | hash.low64;
}

// With the lock held. Returns false if memory runs out.
static bool add_part(struct digest *digest, int64_t offset, const char *data, int64_t size) {
    int64_t index = offset / BLOCK_BYTES;
    struct open_block **link = &digest->open_blocks;
    while (*link && (*link)->index != index)
        link = &(*link)->next;
    *link = *link ? *link : calloc(1, sizeof **link);
    struct open_block *block = *link;
    if (!block)
        return false;
    block->index = index;
    block->filled += size;
    memcpy(block->data + offset % BLOCK_BYTES, data, (size_t)size);
    if (block->filled == block_length(digest, index)) {
        digest->sum += hash_block(digest, index, block->data);
        *link = block->next;
        free(block);
    }
    return true;
}

enum status digest_add(struct digest *digest, int64_t offset, const void *data, size_t size,
                       struct error *error) {
    bool added = true;
    for (int64_t at = offset, end = offset + (int64_t)size; added && at < end;) {
        int64_t index = at / BLOCK_BYTES, length = min_int64(end, (index + 1) * BLOCK_BYTES) - at;
        const char *part = (const char *)data + (at - offset);
        bool whole = length == block_length(digest, index);
        __uint128_t hash = whole ? hash_block(digest, index, part) : 0;
        pthread_mutex_lock(&digest->lock);
        digest->sum += hash;
        added = whole || add_part(digest, at, part, length);
        pthread_mutex_unlock(&digest->lock);
        at += length;
    }
    return added ? STATUS_OK : fail_memory(error);
}

static struct label hexadecimal(uint64_t upper, uint64_t lower) {
    return format_label("%016" PRIx64 "%016" PRIx64, upper, lower);
}

struct label digest_text(const struct digest *digest, enum dtype dtype, const struct shape *shape) {
    struct label summary =
        format_label("%s %s %s", dtypes[dtype].name, format_shape(shape).text,
                     hexadecimal((uint64_t)(digest->sum >> 64), (uint64_t)digest->sum).text);
    XXH128_hash_t hash = XXH3_128bits(summary.text, strlen(summary.text));
    return hexadecimal(hash.high64, hash.low64);
}

void digest_free(struct digest *digest) {
    while (digest->open_blocks) {
        struct open_block *next = digest->open_blocks->next;
        free(digest->open_blocks);
        digest->open_blocks = next;
    }
    pthread_mutex_destroy(&digest->lock);
}
