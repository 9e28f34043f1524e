#include "store/digest.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/file.h"
#include "base/threads/interrupt.h"
#include "base/threads/parallel.h"

#define BLOCK_BYTES 65536
#define REREAD_BYTES (16 * (int64_t)BLOCK_BYTES)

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

// Adds a part of one block. The caller holds the lock. Returns false if memory runs out.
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
    pthread_mutex_lock(&digest->lock);
    bool added = row_set_add(&digest->added, (struct span){offset, (int64_t)size});
    pthread_mutex_unlock(&digest->lock);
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
    return label_format("%016" PRIx64 "%016" PRIx64, upper, lower);
}

struct label digest_text(const struct digest *digest, enum dtype dtype, const struct shape *shape) {
    struct label summary =
        label_format("%s %s %s", dtypes[dtype].name, shape_format(shape).text,
                     hexadecimal((uint64_t)(digest->sum >> 64), (uint64_t)digest->sum).text);
    XXH128_hash_t hash = XXH3_128bits(summary.text, strlen(summary.text));
    return hexadecimal(hash.high64, hash.low64);
}

// Returns a hash of all bytes so far. Those that an open block lacks count as zeros.
static struct label mark_so_far(const struct digest *digest) {
    __uint128_t sum = digest->sum;
    for (const struct open_block *block = digest->open_blocks; block; block = block->next)
        sum += hash_block(digest, block->index, block->data);
    return hexadecimal((uint64_t)(sum >> 64), (uint64_t)sum);
}

struct refill {
    struct digest *digest;
    struct kept_bytes kept;
    const struct row_set *bytes;
    int threads;
    struct error *error; // guarded by the digest's lock
};

static enum status refill_pieces(const struct refill *refill, int64_t first, char *buffer,
                                 struct error *error) {
    const struct kept_bytes *kept = &refill->kept;
    int64_t pieces = row_set_chunks(refill->bytes, REREAD_BYTES);
    for (int64_t i = first; i < pieces; i += refill->threads) {
        struct span piece = row_set_chunk(refill->bytes, REREAD_BYTES, i);
        char *read = kept->copy ? kept->copy + piece.first : buffer;
        TRY(interrupt_check(error));
        if (kept->read)
            TRY(kept->read(kept->context, piece, read, error));
        else if (!kept->memory)
            TRY(file_read_at(kept->descriptor, kept->path, read, (size_t)piece.count,
                             kept->start + piece.first, error));
        TRY(digest_add(refill->digest, piece.first,
                       kept->memory ? kept->memory + piece.first : read, (size_t)piece.count,
                       error));
    }
    return STATUS_OK;
}

static void refill_share(const void *context, int64_t thread) {
    const struct refill *refill = context;
    struct error error = {0};
    char *buffer = malloc(REREAD_BYTES);
    if ((buffer ? refill_pieces(refill, thread, buffer, &error) : fail_memory(&error)) !=
        STATUS_OK) {
        pthread_mutex_lock(&refill->digest->lock);
        *refill->error = error;
        pthread_mutex_unlock(&refill->digest->lock);
    }
    free(buffer);
}

static void refill_all(struct refill refill) {
    struct kept_bytes *kept = &refill.kept;
    bool opens = !kept->memory && kept->descriptor < 0;
    if (opens && (kept->descriptor = open(kept->path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC)) < 0) {
        fail_system(refill.error, STATUS_FAILED, "cannot open %s", kept->path);
        return;
    }
    parallel_for(refill.threads, refill.threads, refill_share, &refill);
    if (opens)
        close(kept->descriptor);
}

void digest_serialize(struct digest *digest, struct serializer *serializer, struct kept_bytes kept,
                      int threads) {
    struct row_set bytes = {0};
    serialize_rows(serializer, serializer->reading ? &bytes : &digest->added);
    threads = (int)min_int64(min_int64(threads, 16), row_set_chunks(&bytes, REREAD_BYTES));
    if (threads > 0 && serializer->error.status == STATUS_OK)
        refill_all((struct refill){digest, kept, &bytes, threads, &serializer->error});
    row_set_free(&bytes);
    serialize_match(serializer, mark_so_far(digest), "the data that it kept have changed");
}

void digest_free(struct digest *digest) {
    row_set_free(&digest->added);
    while (digest->open_blocks) {
        struct open_block *next = digest->open_blocks->next;
        free(digest->open_blocks);
        digest->open_blocks = next;
    }
    pthread_mutex_destroy(&digest->lock);
}
