#include "format/chunked/tiling.h"

#include <stdlib.h>
#include <string.h>

#include "format/chunked/tile_cache.h"

enum {
    // A tile above this size outlasts a read, so threads on neighbouring ranges would all wait for
    // one load. They load later tiles instead.
    READ_AHEAD_BYTES = 1 << 20,
    READ_AHEAD_TILES = 32,
    POSTPONED_TILES = 64,
};

// A reading is a box of the array whose elements are consecutive, and the place where they go.
struct reading {
    struct tiling *tiling;
    const void *context;
    struct tile_box box;
    unsigned char *elements;
    struct error *error;
};

// Returns the bytes of one index of `axis`, counting whole chunks on the axes after it.
static double covered_bytes(const struct tiling *tiling, int axis) {
    double bytes = (double)tiling->element_size;
    for (int inner = axis + 1; inner < tiling->shape.rank; inner++) {
        int64_t length = tiling->chunk.lengths[inner];
        bytes *= (double)(divide_up(tiling->shape.lengths[inner], length) * length);
    }
    return bytes;
}

static int64_t stride_of(const int64_t lengths[], int rank, int axis) {
    int64_t stride = 1;
    while (++axis < rank)
        stride *= lengths[axis];
    return stride;
}

// Makes the tile by shortening the leading axes of a chunk, which keeps its elements consecutive.
static void choose_tile(struct tiling *tiling) {
    struct shape *tile = &tiling->tile;
    // A band is the set of tiles that a read in C order has begun and not finished. Two bands must
    // fit the cache, since the threads pass from one to the next, and so must the loads under way.
    double band_bytes = (double)tile_cache_limit() * 3 / 8;
    *tile = tiling->chunk;
    for (int axis = 0; axis < tile->rank; axis++) {
        int64_t step = stride_of(tile->lengths, tile->rank, axis) * (int64_t)tiling->element_size;
        int64_t most = (int64_t)(band_bytes / covered_bytes(tiling, axis));
        if (tiling->largest_tile)
            most = min_int64(most, (int64_t)tiling->largest_tile / step);
        else if (covered_bytes(tiling, axis) <= 2 * (double)step)
            most = tile->lengths[axis]; // Decoding takes the memory of two chunks anyway.
        int64_t length = min_int64(tile->lengths[axis], tiling->shape.lengths[axis]);
        tile->lengths[axis] = divide_up(length, divide_up(length, max_int64(most, 1)));
        if (most >= 1)
            return;
    }
}

void tiling_plan(struct tiling *tiling) {
    choose_tile(tiling);
    tiling->grid.rank = tiling->shape.rank;
    for (int axis = 0; axis < tiling->shape.rank; axis++) {
        int64_t length = tiling->shape.lengths[axis], chunk = tiling->chunk.lengths[axis];
        int64_t tile = tiling->tile.lengths[axis];
        tiling->tiles_per_chunk[axis] = divide_up(chunk, tile);
        tiling->grid.lengths[axis] =
            length / chunk * tiling->tiles_per_chunk[axis] + divide_up(length % chunk, tile);
    }
}

size_t tiling_cache_bytes(const struct tiling *tiling) {
    size_t bytes = (size_t)shape_elements(&tiling->tile) * tiling->element_size;
    return tile_cache_limit_for(bytes, tiling->decoding_bytes ? tiling->decoding_bytes : bytes);
}

static int64_t grid_position(const struct tiling *tiling, int axis, int64_t position) {
    int64_t chunk = tiling->chunk.lengths[axis];
    return position / chunk * tiling->tiles_per_chunk[axis] +
           position % chunk / tiling->tile.lengths[axis];
}

static struct tile_request describe_tile(const struct tiling *tiling, int64_t index,
                                         struct tile *tile) {
    struct tile_request request = {.owner = tiling, .index = index, .elements = 1};
    *tile = (struct tile){.bytes = tiling->element_size};
    size_t stride = tiling->element_size;
    for (int axis = tiling->shape.rank - 1; axis >= 0; axis--) {
        int64_t position = index % tiling->grid.lengths[axis], chunk = tiling->chunk.lengths[axis];
        index /= tiling->grid.lengths[axis];
        int64_t inside = position % tiling->tiles_per_chunk[axis] * tiling->tile.lengths[axis];
        int64_t length = min_int64(tiling->tile.lengths[axis], chunk - inside);
        tile->chunk_start[axis] = position / tiling->tiles_per_chunk[axis] * chunk;
        tile->box.start[axis] = tile->chunk_start[axis] + inside;
        tile->box.lengths[axis] = length;
        tile->offset += (size_t)inside * stride;
        tile->bytes *= (size_t)length;
        stride *= (size_t)chunk;
        request.elements *= min_int64(length, tiling->shape.lengths[axis] - tile->box.start[axis]);
    }
    request.bytes = tile->bytes;
    request.loading_bytes = tiling->decoding_bytes ? tiling->decoding_bytes : tile->bytes;
    return request;
}

// This describes one axis of a copy. The steps are in bytes.
struct copy_axis {
    size_t count, from_step, to_step;
};

// Copies runs of `size` bytes. Inlined with a constant size, each copy is one move: 32 MB of
// float32 in chunks one column wide are read in 10 ms instead of 34 (on an EPYC core).
static inline __attribute__((always_inline)) void
copy_runs(unsigned char *to, const unsigned char *from, struct copy_axis axis, size_t size) {
    for (size_t i = 0; i < axis.count; i++)
        memcpy(to + i * axis.to_step, from + i * axis.from_step, size);
}

// Copies a box made of runs of `run` bytes. `axes` starts with the innermost axis.
static void copy_box(unsigned char *to, const unsigned char *from, const struct copy_axis axes[],
                     int count, size_t run) {
    if (count == 0) {
        memcpy(to, from, run);
        return;
    }
    struct copy_axis axis = axes[count - 1];
    if (count > 1)
        for (size_t i = 0; i < axis.count; i++)
            copy_box(to + i * axis.to_step, from + i * axis.from_step, axes, count - 1, run);
    else if (run == 1)
        copy_runs(to, from, axis, 1);
    else if (run == 2)
        copy_runs(to, from, axis, 2);
    else if (run == 4)
        copy_runs(to, from, axis, 4);
    else if (run == 8)
        copy_runs(to, from, axis, 8);
    else if (run == 16)
        copy_runs(to, from, axis, 16);
    else
        copy_runs(to, from, axis, run);
}

// Copies what a tile has of the reading's box, and returns how many elements that is.
static int64_t copy_overlap(const struct reading *reading, const struct tile_box *tile,
                            const unsigned char *from) {
    const struct tile_box *box = &reading->box;
    unsigned char *to = reading->elements;
    size_t run = reading->tiling->element_size, from_step = run, to_step = run;
    struct copy_axis axes[MAX_DIMENSIONS];
    int axis_count = 0;
    int64_t elements = 1;
    for (int axis = reading->tiling->shape.rank - 1; axis >= 0; axis--) {
        int64_t start = max_int64(box->start[axis], tile->start[axis]);
        int64_t end = min_int64(box->start[axis] + box->lengths[axis],
                                tile->start[axis] + tile->lengths[axis]);
        from += (size_t)(start - tile->start[axis]) * from_step;
        to += (size_t)(start - box->start[axis]) * to_step;
        elements *= end - start;
        if (from_step == run && to_step == run)
            run *= (size_t)(end - start);
        else if (end - start > 1)
            axes[axis_count++] = (struct copy_axis){(size_t)(end - start), from_step, to_step};
        from_step *= (size_t)tile->lengths[axis];
        to_step *= (size_t)box->lengths[axis];
    }
    copy_box(to, from, axes, axis_count, run);
    return elements;
}

static enum status load_tile(const struct reading *reading, const struct tile *tile,
                             struct cached_tile *held, struct error *error) {
    unsigned char *data = NULL;
    enum status status = reading->tiling->load(reading->context, tile, &data, error);
    if (status == STATUS_OK)
        tile_cache_fill(held, data);
    else
        free(data);
    return status;
}

static enum status read_tile(const struct reading *reading, int64_t index,
                             enum tile_wait_mode wait_mode, bool *done) {
    struct tile tile;
    struct tile_request request = describe_tile(reading->tiling, index, &tile);
    struct cached_tile *held;
    TRY(tile_cache_hold(&request, wait_mode, &held, reading->error));
    *done = held != NULL;
    if (!held)
        return STATUS_OK;
    enum status status =
        tile_cache_data(held) ? STATUS_OK : load_tile(reading, &tile, held, reading->error);
    int64_t count =
        status == STATUS_OK ? copy_overlap(reading, &tile.box, tile_cache_data(held)) : 0;
    tile_cache_release(held, count, (size_t)count * reading->tiling->element_size);
    return status;
}

// Moves the point of prefetching just past tile `index`. It also moves back, if a read lies so far
// behind that a new pass must have started.
static void advance_prefetch(struct tiling *tiling, int64_t index) {
    int64_t next_prefetch = atomic_load(&tiling->next_prefetch);
    while ((next_prefetch <= index || next_prefetch > index + 2 * READ_AHEAD_TILES) &&
           !atomic_compare_exchange_weak(&tiling->next_prefetch, &next_prefetch, index + 1))
        continue;
}

// Loads a tile that no thread has asked for yet, in place of waiting for tile `awaited`.
static void read_ahead(const struct reading *reading, int64_t awaited) {
    struct tiling *tiling = reading->tiling;
    int64_t index = atomic_load(&tiling->next_prefetch);
    int64_t end = min_int64(awaited + READ_AHEAD_TILES, shape_elements(&tiling->grid));
    do {
        if (index >= end)
            return;
    } while (!atomic_compare_exchange_weak(&tiling->next_prefetch, &index, index + 1));
    struct tile tile;
    struct tile_request request = describe_tile(tiling, index, &tile);
    struct cached_tile *held;
    // A failure is ignored here: it comes again when the tile is needed, if it ever is.
    struct error ignored = {0};
    tile_cache_hold(&request, TILE_PREFETCH, &held, &ignored);
    if (held) {
        load_tile(reading, &tile, held, &ignored);
        tile_cache_release(held, 0, 0);
    } else {
        int64_t next = index + 1;
        atomic_compare_exchange_strong(&tiling->next_prefetch, &next, index);
    }
}

static bool reads_ahead(const struct tiling *tiling) {
    return tiling->loads_in_parallel &&
           (size_t)shape_elements(&tiling->tile) * tiling->element_size > READ_AHEAD_BYTES;
}

static enum status read_postponed(const struct reading *reading, const int64_t tiles[], int count) {
    for (int i = 0; i < count; i++) {
        bool done = false;
        if (reads_ahead(reading->tiling)) {
            TRY(read_tile(reading, tiles[i], TILE_SKIP, &done));
            if (!done)
                read_ahead(reading, tiles[i]);
        }
        if (!done)
            TRY(read_tile(reading, tiles[i], TILE_WAIT, &done));
    }
    return STATUS_OK;
}

// Reads a box tile by tile. Threads on neighbouring ranges need the same tiles, so each skips those
// that another is loading and comes back to them. That way they share the loads.
static enum status read_box(const struct reading *reading) {
    struct tiling *tiling = reading->tiling;
    const struct tile_box *box = &reading->box;
    int rank = tiling->shape.rank, postponed_count = 0;
    int64_t first[MAX_DIMENSIONS], last[MAX_DIMENSIONS], at[MAX_DIMENSIONS];
    int64_t postponed[POSTPONED_TILES];
    for (int axis = 0; axis < rank; axis++) {
        at[axis] = first[axis] = grid_position(tiling, axis, box->start[axis]);
        last[axis] = grid_position(tiling, axis, box->start[axis] + box->lengths[axis] - 1);
    }
    for (int moved = 0; moved >= 0;) {
        int64_t index = 0;
        for (int axis = 0; axis < rank; axis++)
            index = index * tiling->grid.lengths[axis] + at[axis];
        if (reads_ahead(tiling))
            advance_prefetch(tiling, index);
        bool done;
        TRY(read_tile(reading, index, TILE_SKIP, &done));
        if (!done)
            postponed[postponed_count++] = index;
        for (moved = rank - 1; moved >= 0 && ++at[moved] > last[moved]; moved--)
            at[moved] = first[moved];
        if (postponed_count == POSTPONED_TILES || moved < 0) {
            TRY(read_postponed(reading, postponed, postponed_count));
            postponed_count = 0;
        }
    }
    return STATUS_OK;
}

// Finds the largest box of at most `count` consecutive elements that starts at element `first`.
// Returns its number of elements.
static int64_t leading_box(const struct shape *shape, int64_t first, int64_t count,
                           struct tile_box *box) {
    int64_t elements = 1;
    bool growing = true;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        int64_t length = shape->lengths[axis];
        box->start[axis] = first % length;
        first /= length;
        box->lengths[axis] = growing ? min_int64(length - box->start[axis], count / elements) : 1;
        growing = growing && box->lengths[axis] == length;
        elements *= box->lengths[axis];
    }
    return elements;
}

enum status tiling_read(struct tiling *tiling, const void *context, int64_t first, int64_t count,
                        void *elements, struct error *error) {
    struct reading reading = {
        .tiling = tiling, .context = context, .elements = elements, .error = error};
    for (int64_t done = 0; done < count;) {
        int64_t taken = leading_box(&tiling->shape, first + done, count - done, &reading.box);
        TRY(read_box(&reading));
        reading.elements += (size_t)taken * tiling->element_size;
        done += taken;
    }
    return STATUS_OK;
}

void tiling_release(struct tiling *tiling) {
    tile_cache_forget(tiling);
}
