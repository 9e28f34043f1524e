// This file has the radix selection of kernels/distributions/order.h.
#include "kernels/distributions/digit.h"
#include "kernels/distributions/fold.h"
#include "kernels/distributions/order.h"

#define MOST_PICKING_THREADS 512
#define VALUES_PER_PICKING_THREAD 16

struct key_rule order_key_rule(const struct routine *routine) {
    return (struct key_rule){wide_type_of(routine->operand), (int)dtypes[routine->operand].size};
}

void order_write_key_rule(const struct routine *routine, struct text *source) {
    struct key_rule rule = order_key_rule(routine);
    text_format(source, "#define RULE key_rule{(wide_type)%d, %d}\n", rule.type, rule.bytes);
}

// Counts elements `first` to `end` of one lane. Most have no target's prefix, and leave by one
// branch.
PORTABLE void count_lane(uint64_t *restrict states, const void *elements, int64_t first,
                         int64_t end, int32_t lane, const uint64_t *restrict trail,
                         struct digit_rule rule) {
    if (rule.is_first) {
        for (int64_t i = first; i < end; i++)
            states[count_word(cell_of_key(key_at(elements, i, rule.key), lane, NULL, rule))]++;
        return;
    }
    const uint64_t *prefixes = trail + (int64_t)lane * 2 * rule.targets;
    int low_bits = rule.shift + rule.bits;
    uint64_t lowest = prefixes[0] << low_bits;
    uint64_t reach = ((prefixes[rule.targets - 1] + 1) << low_bits) - 1 - lowest;
    for (int64_t i = first; i < end; i++) {
        uint64_t key = key_at(elements, i, rule.key);
        int32_t cell = key - lowest > reach ? NO_CELL : cell_of_key(key, lane, trail, rule);
        if (cell != NO_CELL)
            states[count_word(cell)]++;
    }
}

// Counts the digit's values in the call's rows. It is inlined for the types that deserve a loop of
// their own. A slab is one index of the outer axis.
PORTABLE void count_keys(const struct routine_call *call, enum wide_type type, int bytes) {
    const struct digit_rule rule = digit_rule_of(call->sizes, (struct key_rule){type, bytes});
    int64_t row = call->sizes[ORDER_ROW], count = call->rows * row;
    int32_t inner = (int32_t)call->sizes[ORDER_INNER];
    int64_t slab = call->sizes[ORDER_REDUCED] * inner;
    const void *elements = first_element(call, 0, row, bytes);
    const uint64_t *trail = call->inputs[1];
    uint64_t *states = call->output;
    for (int64_t first = 0, end = 0; first < count; first = end) {
        int64_t flat = call->first_row * row + first;
        int32_t first_lane = (int32_t)(flat / slab * inner), column = (int32_t)(flat % inner);
        end = min_int64(first + slab - flat % slab, count);
        if (inner == 1) {
            count_lane(states, elements, first, end, first_lane, trail, rule);
            continue;
        }
        for (int64_t i = first; i < end; i++) {
            uint64_t key = key_at(elements, i, rule.key);
            int32_t cell = cell_of_key(key, first_lane + column, trail, rule);
            if (cell != NO_CELL)
                states[count_word(cell)]++;
            column = column + 1 < inner ? column + 1 : 0;
        }
    }
}

static void run_count(const struct routine *routine, const struct routine_call *call) {
    struct key_rule rule = order_key_rule(routine);
    if (routine->operand == DTYPE_FLOAT32)
        count_keys(call, WIDE_FLOAT, 4);
    else if (routine->operand == DTYPE_FLOAT64)
        count_keys(call, WIDE_FLOAT, 8);
    else
        count_keys(call, rule.type == WIDE_SIGNED ? WIDE_SIGNED : WIDE_UNSIGNED, rule.bytes);
}

static void write_source(const struct routine *routine, struct text *source) {
    order_write_key_rule(routine, source);
    text_format(source, "#include \"kernels/distributions/digits.cuh\"\n");
}

static int list_count(const struct routine *routine, int64_t rows,
                      struct routine_kernel kernels[MAX_ROUTINE_KERNELS]) {
    int64_t row = routine->sizes[ORDER_ROW];
    bool one_lane = routine->sizes[ORDER_REDUCED] == routine->rows * row;
    kernels[0] = fold_kernel(one_lane ? "count_one_lane" : "count_lanes", rows * row);
    return 1;
}

static void set_sizes(struct routine *routine, struct order order, struct digit digit) {
    routine->sizes[ORDER_TARGETS] = order.targets;
    routine->sizes[ORDER_REDUCED] = order.reduced;
    routine->sizes[ORDER_INNER] = order.inner;
    routine->sizes[ORDER_SHIFT] = digit.shift;
    routine->sizes[ORDER_BITS] = digit.bits;
}

struct routine order_count_digit_routine(struct order order, struct digit digit,
                                         const struct shape *shape) {
    static const struct routine_type type = {.name = "digit counts",
                                             .run = run_count,
                                             .write_source = write_source,
                                             .list_kernels = list_count};
    // The first digit's counts are then one node for all quantiles of an array that can share it.
    if (digit.shift + digit.bits == 8 * (int)dtypes[order.dtype].size)
        order.targets = 1;
    int64_t cells = order.outer * order.inner * order.targets * ((INT64_C(1) << digit.bits) + 1);
    struct routine routine =
        fold_over(shape, order.dtype, accumulator_for(REDUCE_SUM, DTYPE_BOOL, cells));
    routine.type = &type;
    routine.inputs[1].whole = true;
    routine.sizes[ORDER_ROW] = routine.inputs[0].step;
    set_sizes(&routine, order, digit);
    return routine;
}

// Finds the value that holds a rank. Returns zeros if the histogram has too few elements, as the
// device does.
static struct found find_rank(const int64_t *histogram, int32_t values, int64_t rank) {
    for (int32_t value = 0; value < values; rank -= histogram[value++])
        if (rank < histogram[value])
            return (struct found){value, rank};
    return (struct found){0, 0};
}

static void run_pick(const struct routine *routine, const struct routine_call *call) {
    struct digit_rule rule = digit_rule_of(call->sizes, order_key_rule(routine));
    for (int64_t row = 0; row < call->rows; row++) {
        for (int32_t target = 0; target < rule.targets; target++) {
            struct search search = begin_search(call, row, target, rule);
            end_search(call, row, target, rule, search,
                       find_rank(search.histogram, rule.values, search.rank));
        }
    }
}

static int list_pick(const struct routine *routine, int64_t rows,
                     struct routine_kernel kernels[MAX_ROUTINE_KERNELS]) {
    int64_t wanted = (INT64_C(1) << routine->sizes[ORDER_BITS]) / VALUES_PER_PICKING_THREAD;
    int threads = (int)min_int64(max_int64(wanted, WARP_SIZE), MOST_PICKING_THREADS);
    kernels[0] = (struct routine_kernel){
        "pick_digit", rows * routine->sizes[ORDER_TARGETS], threads, {0, 0}};
    return 1;
}

struct routine order_pick_digit_routine(struct order order, struct digit digit) {
    static const struct routine_type type = {.name = "digit choice",
                                             .run = run_pick,
                                             .write_source = write_source,
                                             .list_kernels = list_pick};
    struct routine routine = {
        .type = &type,
        .operand = order.dtype,
        .result = digit.shift == 0 ? order.dtype : DTYPE_UINT64,
        .rows = order.outer * order.inner,
        .row_elements = digit.shift == 0 ? order.targets : 2 * order.targets,
        .inputs = {{.whole = true}, {.whole = true}, {.whole = true}},
    };
    set_sizes(&routine, order, digit);
    return routine;
}
