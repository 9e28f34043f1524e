// This cache owns the decoded tiles of all threads and datasets, within one memory limit. A tile
// leaves as soon as all its elements have been read, so a read in C order keeps only the tiles that
// it is crossing. A thread may hold one tile at a time.
#ifndef GPUBATCH_FORMAT_CHUNKED_TILE_CACHE_H
#define GPUBATCH_FORMAT_CHUNKED_TILE_CACHE_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

// Returns the usual limit in bytes, which also covers tiles that are being decoded. Only a load
// that needs more than half of it raises the limit.
size_t tile_cache_limit(void);
// Lowers the usual limit to half of this budget, if that is less.
void tile_cache_fit_budget(int64_t host_memory);
// Returns the limit that holds while a tile of this size loads.
size_t tile_cache_limit_for(size_t bytes, size_t bytes_to_load);

struct tile_request {
    const void *owner;
    int64_t index;
    int64_t elements;     // the tile's elements that lie inside the array
    size_t bytes;         // its size once it is loaded
    size_t loading_bytes; // the most memory that loading it takes
};

enum tile_wait_mode {
    TILE_WAIT,     // wait if another thread is loading the tile
    TILE_SKIP,     // give no tile if another thread is loading it
    TILE_PREFETCH, // give it only if it is not cached and displaces no recent tile
};

struct cached_tile;

// Works like malloc, for tiles and chunks. Large blocks go back to the system when they are freed.
unsigned char *tile_cache_allocate(size_t bytes);

// Sets `*tile` to a tile that the caller then holds, or to NULL where `wait_mode` allows that. If
// the tile has no data yet, the caller must load it.
enum status tile_cache_hold(const struct tile_request *request, enum tile_wait_mode wait_mode,
                            struct cached_tile **tile, struct error *error);
const unsigned char *tile_cache_data(const struct cached_tile *tile);
// Gives a held tile its data, which must come from malloc and now belongs to the cache.
void tile_cache_fill(struct cached_tile *tile, unsigned char *data);
// Ends the hold on a tile, and counts what was read of it. A tile that was not filled is dropped.
void tile_cache_release(struct cached_tile *tile, int64_t elements_read, size_t bytes_read);

// Drops all of an owner's tiles. None of them may be held.
void tile_cache_forget(const void *owner);

#endif
