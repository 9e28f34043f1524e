// These are the loops behind kernels/reduce/batches.h. Moments take the steps of estimate_cell
// (kernels/reduce/row_cells.h), with one cell in each lane of a vector.
#include "base/shape.h"
#include "kernels/reduce/batches.h"
#include "kernels/simd.h"

enum {
    TILE_DEPTH = 32,     // a tile then takes 16 KiB, half of a first-level cache
    MIN_CONTIGUOUS = 16, // neighbouring elements that are worth a SIMD loop of their own
    SEARCH_BLOCK = 256,  // a place within a block must fit a byte
};

struct batch {
    struct cell_rule rule;
    const void *input;
    int64_t reduced, inner;
    int count;
    bool is_wide;       // the cells' first elements are neighbours
    bool is_contiguous; // each cell's elements are neighbours, and enough for a SIMD loop
    bool reports_overflow;
    int64_t starts[BATCH_CELLS]; // each cell's first element; a wide batch sets only starts[0]
};

// A search says which extreme is wanted.
struct search {
    const void *input;
    bool is_float, with_position;
    uint64_t flip;    // the bits to invert, so that the extreme has the largest unsigned key
    uint64_t nan_key; // the key of every NaN
};

#define WIDTH 8
#include "kernels/reduce/batches_template.h"
#define WIDTH 16
#include "kernels/reduce/batches_template.h"
#define WIDTH 32
#include "kernels/reduce/batches_template.h"
#define WIDTH 64
#include "kernels/reduce/batches_template.h"

// A tile holds `depth` elements of every cell as doubles, from element `first` on.
struct tile {
    _Alignas(64) double values[TILE_DEPTH][BATCH_CELLS];
    int64_t first;
    int depth;
};

struct estimates {
    _Alignas(64) double high[BATCH_CELLS], low[BATCH_CELLS], bound[BATCH_CELLS];
};

// These are the cells' numbers, with an array for each field, as SIMD loops need them.
struct lanes {
    struct estimates sum, squares;
    double least[BATCH_CELLS], greatest[BATCH_CELLS], nonzeros[BATCH_CELLS];
    double shift[BATCH_CELLS], count[BATCH_CELLS];
};

PORTABLE struct estimate estimate_at(const struct estimates *estimates, int cell) {
    return (struct estimate){estimates->high[cell], estimates->low[cell], estimates->bound[cell]};
}

PORTABLE void set_estimate(struct estimates *estimates, int cell, struct estimate estimate) {
    estimates->high[cell] = estimate.high;
    estimates->low[cell] = estimate.low;
    estimates->bound[cell] = estimate.bound;
}

PORTABLE struct group_range range_at(const struct lanes *lanes, int cell) {
    return (struct group_range){lanes->least[cell], lanes->greatest[cell], lanes->nonzeros[cell]};
}

PORTABLE void set_range(struct lanes *lanes, int cell, struct group_range range) {
    lanes->least[cell] = range.least;
    lanes->greatest[cell] = range.greatest;
    lanes->nonzeros[cell] = range.nonzeros;
}

PORTABLE void fill_tile(struct tile *restrict tile, const struct batch *batch, enum wide_type type,
                        int bytes) {
    struct cell_rule rule = {.type = type, .bytes = bytes};
    const void *input = batch->input;
    int64_t inner = batch->inner, offset = tile->first * inner;
    int count = batch->count, depth = tile->depth, cell = 0;
    if (batch->is_wide) {
        for (int i = 0; i < depth; i++)
            for (cell = 0; cell < count; cell++)
                tile->values[i][cell] =
                    double_at(input, batch->starts[0] + offset + i * inner + cell, rule);
        return;
    }
    // Four cells at a time fill a vector, and read few enough cache lines at once.
    for (; cell + 4 <= count; cell += 4) {
        const int64_t *starts = &batch->starts[cell];
        for (int i = 0; i < depth; i++) {
            UNROLL
            for (int next = 0; next < 4; next++)
                tile->values[i][cell + next] =
                    double_at(input, starts[next] + offset + i * inner, rule);
        }
    }
    for (; cell < count; cell++)
        for (int i = 0; i < depth; i++)
            tile->values[i][cell] =
                double_at(input, batch->starts[cell] + offset + i * inner, rule);
}

PORTABLE void fill_with_integers(struct tile *tile, const struct batch *batch,
                                 enum wide_type type) {
    if (batch->rule.bytes == 1)
        fill_tile(tile, batch, type, 1);
    else if (batch->rule.bytes == 2)
        fill_tile(tile, batch, type, 2);
    else if (batch->rule.bytes == 4)
        fill_tile(tile, batch, type, 4);
    else
        fill_tile(tile, batch, type, 8);
}

// Loads the elements from `first` on, unless the tile has them.
static void load_tile(struct tile *tile, const struct batch *batch, int64_t first) {
    if (tile->first == first)
        return;
    tile->first = first;
    tile->depth = (int)min_int64(batch->reduced - first, TILE_DEPTH);
    if (batch->rule.type == WIDE_SIGNED)
        fill_with_integers(tile, batch, WIDE_SIGNED);
    else if (batch->rule.type == WIDE_UNSIGNED)
        fill_with_integers(tile, batch, WIDE_UNSIGNED);
    else if (batch->rule.bytes == 4)
        fill_tile(tile, batch, WIDE_FLOAT, 4);
    else
        fill_tile(tile, batch, WIDE_FLOAT, 8);
}

static void find_ranges(struct lanes *restrict lanes, struct tile *restrict tile,
                        const struct batch *batch) {
    int count = batch->count;
    for (int cell = 0; cell < count; cell++)
        set_range(lanes, cell, group_range_empty());
    for (int64_t first = 0; first < batch->reduced; first += TILE_DEPTH) {
        load_tile(tile, batch, first);
        for (int i = 0; i < tile->depth; i++) {
            for (int cell = 0; cell < count; cell++) {
                struct group_range range = range_at(lanes, cell);
                group_range_add(&range, tile->values[i][cell]);
                set_range(lanes, cell, range);
            }
        }
    }
    for (int cell = 0; cell < count; cell++) {
        struct group_range range =
            group_range_with_zeros(range_at(lanes, cell), lanes->count[cell]);
        set_range(lanes, cell, range);
        lanes->shift[cell] = group_range_shift(range);
    }
}

PORTABLE void add_tile(struct lanes *restrict lanes, const struct tile *restrict tile, int count,
                       bool with_squares, bool narrow) {
    for (int i = 0; i < tile->depth; i++) {
        for (int cell = 0; cell < count; cell++) {
            double value = tile->values[i][cell];
            if (with_squares) {
                value = shift_element(value, lanes->shift[cell]);
                struct estimate squares = estimate_at(&lanes->squares, cell);
                estimate_add_square(&squares, value, 1, narrow);
                set_estimate(&lanes->squares, cell, squares);
            }
            struct estimate sum = estimate_at(&lanes->sum, cell);
            estimate_add(&sum, value, narrow);
            set_estimate(&lanes->sum, cell, sum);
        }
    }
}

static void find_sums(struct lanes *restrict lanes, struct tile *restrict tile,
                      const struct batch *batch) {
    bool with_squares = needs_squares(batch->rule.kind), narrow = is_narrow(batch->rule);
    memset(&lanes->sum, 0, sizeof lanes->sum);
    if (with_squares)
        memset(&lanes->squares, 0, sizeof lanes->squares);
    for (int64_t first = 0; first < batch->reduced; first += TILE_DEPTH) {
        load_tile(tile, batch, first);
        if (with_squares && narrow)
            add_tile(lanes, tile, batch->count, true, true);
        else if (with_squares)
            add_tile(lanes, tile, batch->count, true, false);
        else if (narrow)
            add_tile(lanes, tile, batch->count, false, true);
        else
            add_tile(lanes, tile, batch->count, false, false);
    }
}

// Rounds every cell's result. Returns a bit for each one that is not proven.
PORTABLE uint64_t round_lanes(const struct lanes *restrict lanes, int count, double ddof,
                              enum reduction_kind kind, int bytes, uint64_t *restrict results) {
    double rounded[BATCH_CELLS];
    for (int cell = 0; cell < count; cell++) {
        struct estimate sum = estimate_at(&lanes->sum, cell);
        rounded[cell] =
            round_group(kind, sum, needs_squares(kind) ? estimate_at(&lanes->squares, cell) : sum,
                        needs_squares(kind) ? range_at(lanes, cell) : group_range_empty(),
                        lanes->count[cell], ddof, bytes);
    }
    uint64_t open = 0;
    for (int64_t cell = 0; cell < count; cell++) {
        results[cell] = bits_of_rounded(rounded[cell], bytes);
        open |= (uint64_t)(rounded[cell] != rounded[cell]) << cell;
    }
    return open;
}

PORTABLE uint64_t round_to_size(const struct lanes *lanes, const struct batch *batch, double ddof,
                                int bytes, uint64_t *results) {
    if (batch->rule.kind == REDUCE_SUM)
        return round_lanes(lanes, batch->count, ddof, REDUCE_SUM, bytes, results);
    if (batch->rule.kind == REDUCE_MEAN)
        return round_lanes(lanes, batch->count, ddof, REDUCE_MEAN, bytes, results);
    if (batch->rule.kind == REDUCE_VAR)
        return round_lanes(lanes, batch->count, ddof, REDUCE_VAR, bytes, results);
    return round_lanes(lanes, batch->count, ddof, REDUCE_STD, bytes, results);
}

static uint64_t estimate_batch(const struct routine_call *call, const struct batch *batch,
                               int64_t first, uint64_t *results) {
    struct lanes lanes;
    struct tile tile;
    tile.first = -1;
    // The detour through int32 lets AVX2 convert; MAX_UNCARRIED_ELEMENTS fits.
    for (int cell = 0; cell < batch->count; cell++)
        lanes.count[cell] = (int32_t)cell_count(call, first + cell);
    if (needs_squares(batch->rule.kind))
        find_ranges(&lanes, &tile, batch);
    find_sums(&lanes, &tile, batch);
    double ddof = (double)call->sizes[ROW_DDOF];
    return batch->rule.result_bytes == 4 ? round_to_size(&lanes, batch, ddof, 4, results)
                                         : round_to_size(&lanes, batch, ddof, 8, results);
}

static void start_batch(struct batch *batch, const struct routine_call *call, struct cell_rule rule,
                        int64_t first, int count) {
    int64_t inner = call->sizes[ROW_INNER], reduced = call->sizes[ROW_REDUCED];
    batch->rule = rule;
    batch->input = call->inputs[0];
    batch->reduced = reduced;
    batch->inner = inner;
    batch->count = count;
    batch->is_wide = inner >= WIDE_ROW_CELLS;
    batch->is_contiguous = inner == 1 && reduced >= MIN_CONTIGUOUS;
    batch->reports_overflow = call->sizes[ROW_REPORTS_OVERFLOW];
    int64_t start = cell_start(call, first), column = first % inner;
    for (int cell = 0; cell < (batch->is_wide ? 1 : count); cell++) {
        batch->starts[cell] = start++;
        if (++column == inner) {
            column = 0;
            start += (reduced - 1) * inner;
        }
    }
}

PORTABLE void store_results(void *restrict output, int64_t first, int count, int bytes,
                            const uint64_t *restrict results) {
    for (int cell = 0; cell < count; cell++)
        store_bits(output, first + cell, bytes, results[cell]);
}

batch_reducer SIMD_NAME(reduce_batch);

uint64_t SIMD_NAME(reduce_batch)(const struct routine_call *call, struct cell_rule rule,
                                 int64_t first, int count) {
    struct batch batch;
    start_batch(&batch, call, rule, first, count);
    uint64_t results[BATCH_CELLS], open = 0;
    if (is_estimated(rule))
        open = estimate_batch(call, &batch, first, results);
    else if (rule.bytes == 1)
        reduce_words_8(&batch, results);
    else if (rule.bytes == 2)
        reduce_words_16(&batch, results);
    else if (rule.bytes == 4)
        reduce_words_32(&batch, results);
    else
        reduce_words_64(&batch, results);
    for (int cell = 0; rule.result_is_bool && cell < count; cell++)
        results[cell] &= 1;
    if (rule.result_bytes == 8)
        store_results(call->output, first, count, 8, results);
    else if (rule.result_bytes == 4)
        store_results(call->output, first, count, 4, results);
    else if (rule.result_bytes == 2)
        store_results(call->output, first, count, 2, results);
    else
        store_results(call->output, first, count, 1, results);
    return open;
}
