// Reads ranges in C order from an array that is stored in chunks. The unit of loading and caching
// is a tile: a chunk or, if the chunks that a read crosses would not fit the cache, a slice of one.
#ifndef GPUBATCH_FORMAT_CHUNKED_TILING_H
#define GPUBATCH_FORMAT_CHUNKED_TILING_H

#include <stdatomic.h>

#include "base/error.h"
#include "base/shape.h"

struct box {
    int64_t start[MAX_DIMENSIONS], lengths[MAX_DIMENSIONS];
};

struct tile {
    int64_t chunk_start[MAX_DIMENSIONS];
    struct box box; // at the array's edge, it reaches beyond
    // Its elements are a run of the chunk's, in C order.
    size_t offset, bytes;
};

struct tiling {
    // The owner sets these. The shape has an axis or more and is not empty, and the chunk has the
    // same rank and is within the limits.
    struct shape shape, chunk;
    size_t element_size;
    size_t largest_tile;   // bytes; only a limit where a slice loads without the rest of its chunk
    size_t decoding_bytes; // what a load needs; 0 if only the tile
    bool loads_in_parallel;
    // Sets `*data` to the tile's bytes, from malloc. It is the caller's to free, also on failure.
    enum status (*load)(const void *context, const struct tile *tile, unsigned char **data,
                        struct error *error);

    // tiling_plan sets these.
    struct shape tile;
    int64_t tiles_per_chunk[MAX_DIMENSIONS];
    struct shape grid;             // of tiles
    _Atomic int64_t next_prefetch; // the first tile past those that have been asked for lately
};

void tiling_plan(struct tiling *tiling);
size_t tiling_cache_bytes(const struct tiling *tiling); // the most, once planned
// Threads may share a tiling. `context` is passed to `load`.
enum status tiling_read(struct tiling *tiling, const void *context, int64_t first, int64_t count,
                        void *elements, struct error *error);
// Also takes a zeroed tiling.
void tiling_release(struct tiling *tiling);

#endif
