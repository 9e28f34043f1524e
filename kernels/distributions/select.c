// This file finds the order statistics of rows that fit a chunk (kernels/distributions/order.h).
#include "kernels/distributions/order.h"

// Up to this length, comparing all pairs is less work for a GPU than a radix selection.
#define SHORT_ROW 96
#define SHORT_THREADS 128
#define MOST_WARPS 16
#define ELEMENTS_PER_WARP 1024

// A partition holds a row's keys, partly sorted. A settled key is in its sorted place, with none
// larger before it.
struct partition {
    uint64_t *keys;
    uint8_t *settled;
    int64_t length;
    uint64_t random; // random pivots keep the time linear for any order of the data
};

static size_t scratch_bytes(const struct routine *routine, int64_t rows) {
    (void)rows;
    return (size_t)routine->sizes[ORDER_REDUCED] * (sizeof(uint64_t) + 1);
}

// Moves the keys up to `most` to the front, without a branch, and returns where the others start.
static int64_t move_to_front(uint64_t *keys, int64_t first, int64_t end, uint64_t most) {
    for (int64_t i = first; i < end; i++) {
        uint64_t key = keys[i];
        keys[i] = keys[first];
        keys[first] = key;
        first += key <= most;
    }
    return first;
}

// Returns the key of a rank, by quickselect within the bounds that earlier targets have left.
static uint64_t settle(struct partition *partition, int64_t rank) {
    uint64_t *keys = partition->keys;
    uint8_t *settled = partition->settled;
    int64_t first = rank, end = rank + 1;
    while (!settled[rank] && first > 0 && !settled[first - 1])
        first--;
    while (!settled[rank] && end < partition->length && !settled[end])
        end++;
    while (!settled[rank]) {
        partition->random = partition->random * UINT64_C(6364136223846793005) + 1;
        int64_t chosen = first + (int64_t)multiply_high(partition->random, (uint64_t)(end - first));
        uint64_t pivot = keys[chosen];
        keys[chosen] = keys[end - 1];
        int64_t place = pivot ? move_to_front(keys, first, end - 1, pivot - 1) : first;
        keys[end - 1] = keys[place];
        keys[place] = pivot;
        // A pivot with nothing below it may have many equals, which then settle together.
        int64_t above = place == first ? move_to_front(keys, place + 1, end, pivot) : place + 1;
        for (int64_t i = place; i < above; i++)
            settled[i] = true;
        if (rank < place)
            end = place;
        else
            first = above;
    }
    return keys[rank];
}

// Loads a row's keys, and returns whether it has a NaN. It is inlined for the types that deserve a
// loop of their own.
PORTABLE bool load_keys(const struct partition *partition, const void *row, struct key_rule rule) {
    bool has_nan = false;
    for (int64_t i = 0, length = partition->length; i < length; i++) {
        partition->keys[i] = key_at(row, i, rule);
        has_nan |= is_nan_key(partition->keys[i], rule);
    }
    return has_nan;
}

static void run(const struct routine *routine, const struct routine_call *call) {
    struct key_rule rule = order_key_rule(routine);
    int64_t length = call->sizes[ORDER_REDUCED], targets = call->sizes[ORDER_TARGETS];
    uint64_t *keys = call->scratch;
    struct partition partition = {keys, (uint8_t *)(keys + length), length, 1};
    const char *elements = first_element(call, 0, length, rule.bytes);
    const int64_t *ranks = call->inputs[1];
    for (int64_t row = 0; row < call->rows; row++, elements += length * rule.bytes) {
        bool has_nan = routine->operand == DTYPE_FLOAT32
                           ? load_keys(&partition, elements, (struct key_rule){WIDE_FLOAT, 4})
                           : load_keys(&partition, elements, rule);
        memset(partition.settled, 0, (size_t)length);
        for (int64_t target = 0; target < targets; target++)
            store_key(call->output, row * targets + target,
                      has_nan ? largest_key(rule) : settle(&partition, ranks[target]), rule);
    }
}

static void write_source(const struct routine *routine, struct text *source) {
    order_write_key_rule(routine, source);
    text_format(source, "#include \"kernels/distributions/select.cuh\"\n");
}

static int list_kernels(const struct routine *routine, int64_t rows,
                        struct routine_kernel kernels[MAX_ROUTINE_KERNELS]) {
    int64_t length = routine->sizes[ORDER_REDUCED];
    int warps = (int)min_int64(divide_up(length, ELEMENTS_PER_WARP), MOST_WARPS);
    if (length <= SHORT_ROW)
        kernels[0] = (struct routine_kernel){
            "select_short", divide_up(rows * length, SHORT_THREADS), SHORT_THREADS, {0, 0}};
    else
        kernels[0] = (struct routine_kernel){
            "select_long", rows * routine->sizes[ORDER_TARGETS], warps * WARP_SIZE, {0, 0}};
    return 1;
}

struct routine order_select_in_rows_routine(struct order order) {
    static const struct routine_type type = {.name = "row selection",
                                             .scratch_bytes = scratch_bytes,
                                             .run = run,
                                             .write_source = write_source,
                                             .list_kernels = list_kernels};
    return (struct routine){
        .type = &type,
        .operand = order.dtype,
        .result = order.dtype,
        .rows = order.outer,
        .row_elements = order.targets,
        .inputs = {{.step = order.reduced, .high = order.reduced}, {.whole = true}},
        .sizes = {[ORDER_TARGETS] = order.targets, [ORDER_REDUCED] = order.reduced},
    };
}
