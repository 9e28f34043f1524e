// These kernels are a stable merge sort: first of tiles in shared memory, then passes that each
// double the sorted runs. The includer defines WORD and ARGTOPK. Argtopk sorts inverted keys with
// their positions, and drops what lies past the first k of any run.
#include "kernels/ordering/blocks.h"

#define NAME(name) name
#include "kernels/ordering/key_template.h"

PORTABLE int64_t least(int64_t a, int64_t b) {
    return a < b ? a : b;
}

#if ARGTOPK

struct __align__(sizeof(WORD) == 8 ? 16 : 8) item {
    WORD code;
    uint32_t position;
};

PORTABLE item make_item(key_rule rule, WORD bits, int64_t position) {
    return {(WORD)~key_of(rule, bits), (uint32_t)position};
}

PORTABLE bool precedes(key_rule, item a, item b) {
    return a.code < b.code;
}

PORTABLE item *runs_before(const routine_call &call, int64_t passes) {
    return (item *)call.scratch + passes % 2 * call.rows * call.sizes[ORDER_LONGEST];
}

PORTABLE void store_result(const routine_call &call, int64_t index, int64_t at, item value) {
    ((int64_t *)call.output)[index * call.sizes[ORDER_KEPT] + at] =
        block_at(&call, index).offset + value.position;
}

#else

struct item {
    WORD code;
};

PORTABLE item make_item(key_rule rule, WORD bits, int64_t) {
    return {encode(rule, bits)};
}

PORTABLE bool precedes(key_rule rule, item a, item b) {
    return a.code < key_of_code(rule, b.code);
}

// The output serves as one of the two buffers. The last pass reads the other.
PORTABLE item *runs_before(const routine_call &call, int64_t passes) {
    return (item *)(passes % 2 ? call.scratch : call.output);
}

PORTABLE void store_result(const routine_call &call, int64_t index, int64_t at, item value) {
    ((WORD *)call.output)[index * call.sizes[ORDER_KEPT] + at] = decode(rule_of(&call), value.code);
}

#endif

// Stores an item for the next pass, or as a result. In both kernels, stage[0] passes are still to
// come.
PORTABLE void store(const routine_call &call, int64_t index, int64_t at, item value) {
    if (call.stage[0] == 0)
        store_result(call, index, at, value);
    else
        runs_before(call, call.stage[0])[index * call.sizes[ORDER_LONGEST] + at] = value;
}

// Returns how many of the first `taken` items of the merged runs come from `a`, which wins ties.
template <class Count>
PORTABLE Count split_runs(key_rule rule, const item *a, Count a_count, const item *b, Count b_count,
                          Count taken) {
    Count low = taken > b_count ? taken - b_count : 0, high = taken < a_count ? taken : a_count;
    while (low < high) {
        Count middle = (low + high) / 2;
        if (precedes(rule, b[taken - 1 - middle], a[middle]))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

// Merges two adjacent runs, and gives a thread its items from `first` on. Past the runs' end it
// gives rubbish, and reads up to SORT_ITEMS + 1 items further.
PORTABLE void merge_items(key_rule rule, const item *runs, int a_count, int count, int first,
                          item (&own)[SORT_ITEMS]) {
    int a = split_runs(rule, runs, a_count, runs + a_count, count - a_count, first);
    int b = a_count + first - a;
    item next_a = runs[a], next_b = runs[b];
    UNROLL
    for (int i = 0; i < SORT_ITEMS; i++) {
        if (b < count && (a >= a_count || precedes(rule, next_b, next_a))) {
            own[i] = next_b;
            next_b = runs[++b];
        } else {
            own[i] = next_a;
            next_a = runs[++a];
        }
    }
}

// Sorts a thread's own items. Only neighbours change places, so this is stable.
PORTABLE void sort_items(key_rule rule, item (&own)[SORT_ITEMS]) {
    UNROLL
    for (int round = 0; round < SORT_ITEMS; round++) {
        UNROLL
        for (int i = round % 2; i + 1 < SORT_ITEMS; i += 2) {
            item left = own[i], right = own[i + 1];
            bool swaps = precedes(rule, right, left);
            own[i] = swaps ? right : left;
            own[i + 1] = swaps ? left : right;
        }
    }
}

// Writes each thread's items to the tile. All threads call it, when they have read what they need
// of the tile.
PORTABLE void replace_items(item *tile, const item (&own)[SORT_ITEMS]) {
    __syncthreads();
    UNROLL
    for (int i = 0; i < SORT_ITEMS; i++)
        tile[threadIdx.x * SORT_ITEMS + i] = own[i];
    __syncthreads();
}

// Sorts each span of `team` threads' items by itself.
PORTABLE void sort_spans(key_rule rule, item *tile, int team) {
    int member = threadIdx.x % team, leader = threadIdx.x - member;
    item own[SORT_ITEMS];
    UNROLL
    for (int i = 0; i < SORT_ITEMS; i++)
        own[i] = tile[threadIdx.x * SORT_ITEMS + i];
    sort_items(rule, own);
    replace_items(tile, own);
    for (int width = 1; width < team; width *= 2) {
        int first = member & -2 * width, members = min(2 * width, team - first);
        if (leader + team <= ORDER_THREADS)
            merge_items(rule, tile + (leader + first) * SORT_ITEMS,
                        min(width, members) * SORT_ITEMS, members * SORT_ITEMS,
                        (member - first) * SORT_ITEMS, own);
        replace_items(tile, own);
    }
}

PORTABLE unsigned tiles_per_block(const routine_call &call) {
    return (unsigned)((call.sizes[ORDER_LONGEST] + SORT_TILE - 1) / SORT_TILE);
}

// A tile holds a part of one long block, or several short ones, each with stage[1] threads.
extern "C" __global__ void __launch_bounds__(ORDER_THREADS) sort_tiles(const routine_call call) {
    __shared__ item tile[SORT_TILE + SORT_ITEMS + 1];
    key_rule rule = rule_of(&call);
    int team = (int)call.stage[1], span = team * SORT_ITEMS, teams = ORDER_THREADS / team;
    int64_t first = (int64_t)(blockIdx.x / tiles_per_block(call)) * teams;
    int64_t skipped = (int64_t)(blockIdx.x % tiles_per_block(call)) * SORT_TILE;
    int used = (int)least(teams, call.rows - first) * span;
    for (int slot = threadIdx.x; slot < SORT_TILE; slot += ORDER_THREADS) {
        block block = block_at(&call, first + slot / span);
        int64_t at = skipped + slot % span;
        // The padding starts last and precedes nothing, so it stays last.
        item value = {(WORD) ~(WORD)0};
        if (slot < used && at < block.length)
            value = make_item(rule, ((const WORD *)call.inputs[0])[block.start + at], at);
        tile[slot] = value;
    }
    __syncthreads();
    sort_spans(rule, tile, team);
    for (int slot = threadIdx.x; slot < used; slot += ORDER_THREADS) {
        int64_t index = first + slot / span, at = skipped + slot % span;
        if (slot % span < call.sizes[ORDER_KEPT] && at < block_at(&call, index).length)
            store(call, index, at, tile[slot]);
    }
}

// Makes one tile of the merger of two runs of stage[1] items.
extern "C" __global__ void __launch_bounds__(ORDER_THREADS) merge_runs(const routine_call call) {
    __shared__ item tile[SORT_TILE + SORT_ITEMS + 1];
    __shared__ int64_t splits[2];
    key_rule rule = rule_of(&call);
    int64_t index = blockIdx.x / tiles_per_block(call), width = call.stage[1];
    int64_t start = (int64_t)(blockIdx.x % tiles_per_block(call)) * SORT_TILE;
    int64_t taken = start % (2 * width), pair = start - taken, kept = call.sizes[ORDER_KEPT];
    int64_t left = block_at(&call, index).length - pair, a_count = least(least(left, width), kept);
    int64_t b_count = left > width ? least(least(left - width, width), kept) : 0;
    int64_t wanted = least(a_count + b_count, kept) - taken;
    if (wanted <= 0)
        return;
    int count = (int)least(wanted, SORT_TILE);
    const item *a = runs_before(call, call.stage[0] + 1) + index * call.sizes[ORDER_LONGEST] + pair;
    const item *b = a + least(left, width);
    if (threadIdx.x < 2)
        splits[threadIdx.x] =
            split_runs<int64_t>(rule, a, a_count, b, b_count, taken + (int)threadIdx.x * count);
    __syncthreads();
    int from_a = (int)(splits[1] - splits[0]);
    for (int slot = threadIdx.x; slot < count; slot += ORDER_THREADS)
        tile[slot] = slot < from_a ? a[splits[0] + slot] : b[taken - splits[0] + slot - from_a];
    __syncthreads();
    item own[SORT_ITEMS];
    merge_items(rule, tile, from_a, count, min((int)threadIdx.x * SORT_ITEMS, count), own);
    replace_items(tile, own);
    for (int slot = threadIdx.x; slot < count; slot += ORDER_THREADS)
        store(call, index, start + slot, tile[slot]);
}
