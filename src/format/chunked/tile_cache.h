// Decoded tiles, shared by all threads and datasets within one memory limit. A tile leaves as soon
// as all its elements have been read, so reading in order keeps only those that it is crossing.
// A thread holds one tile at a time.
#ifndef GPUBATCH_FORMAT_CHUNKED_TILE_CACHE_H
#define GPUBATCH_FORMAT_CHUNKED_TILE_CACHE_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

// In bytes, with tiles being decoded. Only a load that needs over half of this raises it.
size_t tile_cache_limit(void);
void tile_cache_fit_budget(int64_t host_memory);
// The limit while a tile of this size loads.
size_t tile_cache_limit_for(size_t bytes, size_t bytes_to_load);

struct tile_request {
    const void *owner;
    int64_t index;
    int64_t elements;     // those inside the array
    size_t bytes;         // once loaded
    size_t loading_bytes; // the most while it is being loaded
};

enum tile_wait_mode {
    TILE_WAIT,     // for another thread that is loading it
    TILE_SKIP,     // if another thread is loading it
    TILE_PREFETCH, // only to load it, and only if that displaces no tile in recent use
};

struct cached_tile;

// As malloc, for tiles and chunks.
unsigned char *tile_cache_allocate(size_t bytes);

// Sets `*tile` to a held tile, or to NULL where `wait_mode` allows. If it has no data, the caller
// is to load it.
enum status tile_cache_hold(const struct tile_request *request, enum tile_wait_mode wait_mode,
                            struct cached_tile **tile, struct error *error);
const unsigned char *tile_cache_data(const struct cached_tile *tile);
// Takes over `data`, which is from malloc.
void tile_cache_fill(struct cached_tile *tile, unsigned char *data);
// A tile that was not filled is forgotten.
void tile_cache_release(struct cached_tile *tile, int64_t elements_read, size_t bytes_read);

// None of the owner's tiles may be held.
void tile_cache_forget(const void *owner);

#endif
