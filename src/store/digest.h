// An array's digest, which depends on its type, shape and values alone. It is a sum of hashes of
// fixed blocks, so the bytes may arrive in any order and in pieces of any size. docs/records.md
// states the formula, which never changes.
#ifndef GPUBATCH_STORE_DIGEST_H
#define GPUBATCH_STORE_DIGEST_H

#include <pthread.h>

#include "base/dtype.h"
#include "base/shape.h"
#include "store/serializer.h"

struct digest {
    pthread_mutex_t lock;
    int64_t bytes; // of the whole array
    __uint128_t sum;
    struct row_set added;           // bytes
    struct open_block *open_blocks; // those that have only some of their bytes yet
};

void digest_start(struct digest *digest, int64_t bytes);
// Each byte of the array must be added once. Threads may share a digest.
enum status digest_add(struct digest *digest, int64_t offset, const void *data, size_t size,
                       struct error *error);
struct label digest_text(const struct digest *digest, enum dtype dtype, const struct shape *shape);

// Where the bytes that a digest has taken are kept: in memory, or else in a file from `start` on.
struct kept_bytes {
    const char *memory;
    const char *path;
    int descriptor;
    int64_t start;
    char *copy; // takes them as they are read from the file; may be NULL
};

// Moves a digest in the making to or from a serializer. An empty digest is refilled from `kept`,
// which also proves that those bytes are intact.
void digest_serialize(struct digest *digest, struct serializer *serializer, struct kept_bytes kept,
                      int threads);
void digest_free(struct digest *digest);

#endif
