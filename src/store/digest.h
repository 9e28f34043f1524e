// A digest identifies an array by its type, shape and values alone. It is a sum of hashes of fixed
// blocks, so the bytes may arrive in any order and in pieces of any size. docs/records.md states
// the formula, which never changes.
#ifndef GPUBATCH_STORE_DIGEST_H
#define GPUBATCH_STORE_DIGEST_H

#include <pthread.h>

#include "base/dtype.h"
#include "base/shape.h"
#include "store/serializer.h"

struct digest {
    pthread_mutex_t lock;
    int64_t bytes; // the size of the whole array
    __uint128_t sum;
    struct row_set added;           // the bytes that have arrived
    struct open_block *open_blocks; // the blocks that have only some of their bytes yet
};

void digest_start(struct digest *digest, int64_t bytes);
void digest_free(struct digest *digest);
// Adds some of the array's bytes. Each must be added exactly once. Threads may share a digest.
enum status digest_add(struct digest *digest, int64_t offset, const void *data, size_t size,
                       struct error *error);
// Returns the digest of the complete array, as 32 hexadecimal digits.
struct label digest_text(const struct digest *digest, enum dtype dtype, const struct shape *shape);

// This says where the bytes that a digest has taken are kept: in `memory`, or if that is NULL in a
// file from `start` on.
struct kept_bytes {
    const char *memory;
    const char *path;
    int descriptor; // if it is negative, the file is opened by its path
    int64_t start;
    char *copy; // if set, the bytes that are read from the file are left here
    // If set, this reads the bytes in place of the file, for one that has them in another order.
    enum status (*read)(const void *context, struct span bytes, char *buffer, struct error *error);
    const void *context;
};

// Writes or reads an unfinished digest. Reading hashes the `kept` bytes again, on up to `threads`
// threads, which also proves that they are intact.
void digest_serialize(struct digest *digest, struct serializer *serializer, struct kept_bytes kept,
                      int threads);

#endif
