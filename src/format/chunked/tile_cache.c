#include "format/chunked/tile_cache.h"

#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "base/hash_table.h"
#include "base/system.h"

enum {
    // A tile's key in the table is the start of its request: the owner and the index.
    KEY_BYTES = offsetof(struct tile_request, elements),
    // A tile's own record, its share of the table, and malloc's headers.
    OVERHEAD_BYTES = 192,
    MAPPED_BYTES = 2 << 20,
};

struct cached_tile {
    struct tile_request request;
    unsigned char *data; // NULL while it is being loaded
    int64_t unread;
    uint64_t last_use; // the value of bytes_served when it was last released
    int holders;
    TAILQ_ENTRY(cached_tile) in_idle;
};

static size_t usual_limit = (size_t)128 << 20;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
// This is signalled when a tile is filled or released.
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static struct hash_table tiles;
// This lists the tiles that no thread holds, the least recently used first.
static TAILQ_HEAD(, cached_tile) idle = TAILQ_HEAD_INITIALIZER(idle);
static size_t kept_bytes, loading_bytes;
static uint64_t bytes_served;

// Left alone, malloc learns to keep freed blocks of up to 32 MiB, in a heap for each thread.
static void return_large_blocks(void) {
    mallopt(M_MMAP_THRESHOLD, MAPPED_BYTES);
    mallopt(M_TRIM_THRESHOLD, 2 * MAPPED_BYTES);
}

unsigned char *tile_cache_allocate(size_t bytes) {
    if (bytes < MAPPED_BYTES)
        return malloc(bytes);
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, return_large_blocks);
    return system_allocate_pages(bytes);
}

static struct cached_tile *find(const struct tile_request *request) {
    const struct hash_entry *entry = hash_table_find(&tiles, request, KEY_BYTES);
    return entry ? entry->pointer : NULL;
}

static void discard(struct cached_tile *tile) {
    kept_bytes -= OVERHEAD_BYTES + (tile->data ? tile->request.bytes : 0);
    loading_bytes -= tile->data ? 0 : tile->request.loading_bytes;
    hash_table_remove(&tiles, &tile->request, KEY_BYTES);
    free(tile->data);
    free(tile);
}

size_t tile_cache_limit(void) {
    return usual_limit;
}

void tile_cache_fit_budget(int64_t host_memory) {
    size_t half = (size_t)host_memory / 2;
    usual_limit = half < usual_limit ? half : usual_limit;
}

// However large the load, the limit leaves room beside it for the tiles of two datasets. Otherwise
// each read of one dataset would evict the other's tile.
size_t tile_cache_limit_for(size_t bytes, size_t bytes_to_load) {
    size_t kept = 2 * (OVERHEAD_BYTES + bytes);
    size_t needed =
        OVERHEAD_BYTES + bytes_to_load + (kept > usual_limit / 2 ? kept : usual_limit / 2);
    return needed > usual_limit ? needed : usual_limit;
}

static bool make_room(const struct tile_request *request, enum tile_wait_mode wait_mode) {
    size_t needed = OVERHEAD_BYTES + request->loading_bytes;
    size_t limit = wait_mode == TILE_PREFETCH
                       ? usual_limit
                       : tile_cache_limit_for(request->bytes, request->loading_bytes);
    // A load gives memory back when it ends, and waiting for that is cheaper than decoding an
    // evicted tile again.
    bool spares_recent = wait_mode == TILE_PREFETCH || loading_bytes >= usual_limit / 4;
    while (kept_bytes + loading_bytes + needed > limit) {
        struct cached_tile *oldest = TAILQ_FIRST(&idle);
        if (!oldest || (spares_recent && bytes_served - oldest->last_use < usual_limit))
            return false;
        TAILQ_REMOVE(&idle, oldest, in_idle);
        discard(oldest);
    }
    return true;
}

static enum status hold(const struct tile_request *request, enum tile_wait_mode wait_mode,
                        struct cached_tile **held, struct error *error) {
    for (;; pthread_cond_wait(&changed, &mutex)) {
        struct cached_tile *tile = find(request);
        if (tile && (wait_mode == TILE_PREFETCH || (wait_mode == TILE_SKIP && !tile->data)))
            return STATUS_OK;
        if (tile && tile->data) {
            if (tile->holders++ == 0)
                TAILQ_REMOVE(&idle, tile, in_idle);
            *held = tile;
            return STATUS_OK;
        }
        if (!tile && make_room(request, wait_mode))
            break;
        if (wait_mode == TILE_PREFETCH)
            return STATUS_OK;
    }
    struct cached_tile *tile = malloc(sizeof *tile);
    if (!tile)
        return fail_memory(error);
    *tile = (struct cached_tile){.request = *request, .unread = request->elements, .holders = 1};
    struct hash_entry *entry = hash_table_insert(&tiles, NULL, &tile->request, KEY_BYTES);
    if (!entry) {
        free(tile);
        return fail_memory(error);
    }
    entry->pointer = *held = tile;
    kept_bytes += OVERHEAD_BYTES;
    loading_bytes += request->loading_bytes;
    return STATUS_OK;
}

enum status tile_cache_hold(const struct tile_request *request, enum tile_wait_mode wait_mode,
                            struct cached_tile **tile, struct error *error) {
    *tile = NULL;
    pthread_mutex_lock(&mutex);
    enum status status = hold(request, wait_mode, tile, error);
    pthread_mutex_unlock(&mutex);
    return status;
}

const unsigned char *tile_cache_data(const struct cached_tile *tile) {
    return tile->data;
}

void tile_cache_fill(struct cached_tile *tile, unsigned char *data) {
    pthread_mutex_lock(&mutex);
    tile->data = data;
    loading_bytes -= tile->request.loading_bytes;
    kept_bytes += tile->request.bytes;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&mutex);
}

void tile_cache_release(struct cached_tile *tile, int64_t elements_read, size_t bytes_read) {
    pthread_mutex_lock(&mutex);
    bytes_served += bytes_read;
    tile->last_use = bytes_served;
    tile->unread -= elements_read;
    // Validation reads elements a second time. Starting the count anew keeps the tile until both
    // reads are done.
    if (tile->unread < 0)
        tile->unread += tile->request.elements;
    if (--tile->holders == 0) {
        if (tile->data && tile->unread > 0)
            TAILQ_INSERT_TAIL(&idle, tile, in_idle);
        else
            discard(tile);
        pthread_cond_broadcast(&changed);
    }
    pthread_mutex_unlock(&mutex);
}

void tile_cache_forget(const void *owner) {
    pthread_mutex_lock(&mutex);
    for (struct cached_tile *tile = TAILQ_FIRST(&idle), *next; tile; tile = next) {
        next = TAILQ_NEXT(tile, in_idle);
        if (tile->request.owner == owner) {
            TAILQ_REMOVE(&idle, tile, in_idle);
            discard(tile);
        }
    }
    if (tiles.count == 0)
        hash_table_free(&tiles);
    pthread_mutex_unlock(&mutex);
}
