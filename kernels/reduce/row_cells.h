// These functions compute one cell of a reduction within rows (kernels/reduce/rows.h), on host and
// device.
#ifndef GPUBATCH_KERNELS_REDUCE_ROW_CELLS_H
#define GPUBATCH_KERNELS_REDUCE_ROW_CELLS_H

#include "kernels/reduce/rounding.h"
#include "kernels/routine_call.h"

// Up to this many elements, one thread reduces a cell from start to end and keeps no state for it.
#define SHORT_REDUCTION 64

// A device thread's stack should stay under CUDA's default of 1 KiB: a larger one is reserved for
// every thread that the GPU can hold, hundreds of MiB in all. Room past this many words is in
// scratch instead, for a grid of this many threads.
#define MAX_STACK_WORDS 80
#define ROOMY_THREADS 16384

// These index the routine's `sizes`.
enum {
    ROW_KIND,
    ROW_REDUCED,
    ROW_INNER,
    ROW_DDOF,
    ROW_COUNTED,
    ROW_REPORTS_OVERFLOW,
};

// On the device the rule's fields are constants, which leaves one branch of each function below.
struct cell_rule {
    enum reduction_kind kind;
    enum wide_type type;
    int bytes, result_bytes;
    bool result_is_bool;
};

// Returns the bits of an element, widened.
PORTABLE uint64_t widened_at(const void *array, int64_t index, struct cell_rule rule) {
    if (rule.type == WIDE_FLOAT)
        return bits_of_f64(rule.bytes == 4 ? ((const float *)array)[index]
                                           : ((const double *)array)[index]);
    if (rule.bytes == 8)
        return ((const uint64_t *)array)[index];
    uint64_t bits = rule.bytes == 1   ? ((const uint8_t *)array)[index]
                    : rule.bytes == 2 ? ((const uint16_t *)array)[index]
                                      : ((const uint32_t *)array)[index];
    uint64_t sign = rule.type == WIDE_SIGNED ? (uint64_t)1 << (8 * rule.bytes - 1) : 0;
    return (bits ^ sign) - sign;
}

// Returns the index of a cell's first element in input 0. Cells count from the call's first.
PORTABLE int64_t cell_start(const struct routine_call *call, int64_t cell) {
    int64_t inner = call->sizes[ROW_INNER], row = inner == 1 ? cell : cell / inner;
    return (call->first_row + row) * call->sizes[ROW_REDUCED] * inner + (cell - row * inner) -
           call->input_first[0];
}

PORTABLE void start_moments(struct moments *moments, const struct routine_call *call, int64_t cell,
                            struct cell_rule rule, uint64_t *room) {
    moments->type = rule.type;
    moments->bytes = rule.bytes;
    place_moments(moments, room);
    moments->ddof = call->sizes[ROW_DDOF];
    moments->count = call->sizes[ROW_REDUCED];
    if (call->sizes[ROW_COUNTED]) {
        int64_t index = call->first_row * call->sizes[ROW_INNER] + cell - call->input_first[1];
        moments->count = count_left(((const int64_t *)call->inputs[1])[index], moments->ddof);
    }
}

PORTABLE void store_cell(const struct routine_call *call, int64_t cell, struct cell_rule rule,
                         uint64_t bits, bool overflows) {
    bits = call->sizes[ROW_REPORTS_OVERFLOW] ? overflows : rule.result_is_bool ? bits & 1 : bits;
    if (rule.result_bytes == 8)
        ((uint64_t *)call->output)[cell] = bits;
    else if (rule.result_bytes == 4)
        ((uint32_t *)call->output)[cell] = (uint32_t)bits;
    else if (rule.result_bytes == 2)
        ((uint16_t *)call->output)[cell] = (uint16_t)bits;
    else
        ((uint8_t *)call->output)[cell] = (uint8_t)bits;
}

// Rounds value + a much smaller rest once. On the way to float32, an inexact value moves to its odd
// neighbour, which lies on the same side of every float32 tie as the true one.
PORTABLE uint64_t round_with_rest(double value, double rest, int bytes) {
    uint64_t bits = bits_of_f64(value);
    if (bytes == 8)
        return bits;
    if (rest != 0 && bits % 2 == 0)
        bits = (rest > 0) == (value > 0) ? bits + 1 : bits - 1;
    return bits_of_f32((float)from_bits_f64(bits));
}

// Finishes, without limbs, a sum or mean that two doubles can hold. Returns false if it cannot
// tell.
PORTABLE bool finish_quickly(const struct routine_call *call, int64_t start, int64_t count,
                             struct cell_rule rule, uint64_t *bits) {
    bool is_float = rule.type == WIDE_FLOAT, exact = is_float || rule.bytes < 8;
    double upper = 0, lower = 0;
    for (int64_t i = 0; exact && i < call->sizes[ROW_REDUCED]; i++) {
        uint64_t wide = widened_at(call->inputs[0], start + i * call->sizes[ROW_INNER], rule);
        double value = is_float ? from_bits_f64(wide) : (double)(int64_t)wide;
        exact = fits_expansion(value) && add_to_term(&lower, add_to_term(&upper, value)) == 0;
    }
    double rest = add_to_term(&upper, lower);
    int bytes = is_float ? rule.bytes : 8;
    if (!exact || (rule.kind == REDUCE_MEAN && (rest != 0 || count == 0)))
        return false;
    if (rule.kind == REDUCE_SUM) {
        *bits = is_float ? round_with_rest(upper, rest, bytes) : (uint64_t)(int64_t)upper;
    } else {
        double mean = upper / (double)count;
        *bits = round_with_rest(mean, fma(-mean, (double)count, upper), bytes);
    }
    return true;
}

PORTABLE void sum_elements(uint64_t *state, const struct routine_call *call, int64_t start,
                           struct cell_rule rule, bool squares) {
    int words = layout_of_sum(rule.type, rule.bytes, squares).words;
    for (int word = 0; word < words; word++)
        state[word] = 0;
    for (int64_t i = 0; i < call->sizes[ROW_REDUCED]; i++) {
        uint64_t wide = widened_at(call->inputs[0], start + i * call->sizes[ROW_INNER], rule);
        if (rule.type == WIDE_FLOAT)
            add_float(state, from_bits_f64(wide), rule.bytes, squares);
        for (int digit = 0; rule.type != WIDE_FLOAT && digit < (squares ? 4 : 2); digit++)
            if (1 + digit < words)
                state[1 + digit] += integer_digit(wide, rule.type, squares, digit);
    }
}

PORTABLE uint64_t find_extreme(const struct routine_call *call, int64_t start,
                               struct cell_rule rule) {
    uint64_t best = 0, position = 0;
    for (int64_t i = 0; i < call->sizes[ROW_REDUCED]; i++) {
        uint64_t key = key_of(widened_at(call->inputs[0], start + i * call->sizes[ROW_INNER], rule),
                              rule.type, wants_smallest(rule.kind), skips_nan(rule.kind));
        position = key > best ? (uint64_t)i : position;
        best = key > best ? key : best;
    }
    if (wants_position(rule.kind))
        return position;
    return finish_extreme(best, rule.type, rule.bytes, wants_smallest(rule.kind));
}

// Reduces a short cell from start to end. Here and below, `room` has moment_words.
PORTABLE void reduce_short_cell(const struct routine_call *call, int64_t cell,
                                struct cell_rule rule, uint64_t *room) {
    int64_t start = cell_start(call, cell);
    uint64_t bits = 0;
    bool overflows = false;
    struct moments moments;
    start_moments(&moments, call, cell, rule, room);
    if (!reduces_by_sums(rule.kind)) {
        bits = find_extreme(call, start, rule);
    } else if (needs_squares(rule.kind) ||
               !finish_quickly(call, start, moments.count, rule, &bits)) {
        sum_elements(moments.sum, call, start, rule, false);
        if (needs_squares(rule.kind))
            sum_elements(moments.squares, call, start, rule, true);
        bits = finish_moments(&moments, rule.kind, &overflows);
    }
    store_cell(call, cell, rule, bits, overflows);
}

PORTABLE void finish_long_cell(const struct routine_call *call, int64_t cell, struct cell_rule rule,
                               const uint64_t *state, const uint64_t *sums, uint64_t *room) {
    bool overflows = false;
    struct moments moments;
    start_moments(&moments, call, cell, rule, room);
    uint64_t bits = finish_cell(&moments, rule.kind, state, sums, &overflows);
    store_cell(call, cell, rule, bits, overflows);
}

#endif
