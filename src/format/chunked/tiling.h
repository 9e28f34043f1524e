// This module reads ranges in C order from an array that is stored in chunks, whatever the file's
// format. It loads and caches tiles. A tile is a whole chunk or, if the chunks that a read crosses
// would not fit the cache, a slice of one. The format owns the tiling and supplies the function
// that loads a tile.
#ifndef GPUBATCH_FORMAT_CHUNKED_TILING_H
#define GPUBATCH_FORMAT_CHUNKED_TILING_H

#include <stdatomic.h>

#include "base/error.h"
#include "base/shape.h"

struct tile_box {
    int64_t start[MAX_DIMENSIONS], lengths[MAX_DIMENSIONS];
};

struct tile {
    int64_t chunk_start[MAX_DIMENSIONS];
    struct tile_box box; // the tile's place in the array; it may reach past the array's edge
    // A tile's elements are consecutive in its chunk, in C order. These say where, in bytes.
    size_t offset, bytes;
};

struct tiling {
    // The format sets these. The shape has at least one axis and is not empty. The chunk has the
    // same rank and is within the limits on shapes.
    struct shape shape, chunk;
    size_t element_size;
    // This limits a tile's bytes, where a slice can be loaded without the rest of its chunk. It is
    // 0 otherwise.
    size_t largest_tile;
    size_t decoding_bytes; // the memory that a load needs; 0 if that is just the tile
    bool loads_in_parallel;
    // Sets `*data` to the tile's bytes, from malloc. The caller frees them, also after a failure.
    enum status (*load)(const void *context, const struct tile *tile, unsigned char **data,
                        struct error *error);

    // tiling_plan sets these.
    struct shape tile;
    int64_t tiles_per_chunk[MAX_DIMENSIONS];
    struct shape grid;             // the number of tiles on each axis
    _Atomic int64_t next_prefetch; // the first tile past those that reads have lately asked for
};

// Chooses the shape of the tiles.
void tiling_plan(struct tiling *tiling);
// Returns the most that a planned tiling may fill of the tile cache.
size_t tiling_cache_bytes(const struct tiling *tiling);
// Reads `count` elements from `first` on, and passes `context` to `load`. Threads may share a
// tiling.
enum status tiling_read(struct tiling *tiling, const void *context, int64_t first, int64_t count,
                        void *elements, struct error *error);
// Drops the tiling's tiles from the cache. It also accepts a zeroed tiling.
void tiling_release(struct tiling *tiling);

#endif
