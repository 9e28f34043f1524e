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

// Returns an element as a double, or NaN for an integer that may not be one.
PORTABLE double double_at(const void *array, int64_t index, struct cell_rule rule) {
    if (rule.type == WIDE_FLOAT)
        return rule.bytes == 4 ? ((const float *)array)[index] : ((const double *)array)[index];
    bool is_signed = rule.type == WIDE_SIGNED;
    if (rule.bytes == 1)
        return is_signed ? ((const int8_t *)array)[index] : ((const uint8_t *)array)[index];
    if (rule.bytes == 2)
        return is_signed ? ((const int16_t *)array)[index] : ((const uint16_t *)array)[index];
    if (rule.bytes == 4)
        return is_signed ? (double)((const int32_t *)array)[index]
                         : (double)((const uint32_t *)array)[index];
    uint64_t bits = ((const uint64_t *)array)[index], limit = (uint64_t)1 << 53;
    bool fits = is_signed ? bits + limit <= 2 * limit : bits <= limit;
    return fits ? (double)(int64_t)bits : NO_BOUND;
}

// Returns whether the result is a rounded one, which an estimate may prove.
PORTABLE bool is_estimated(struct cell_rule rule) {
    return reduces_by_sums(rule.kind) && (rule.kind != REDUCE_SUM || rule.type == WIDE_FLOAT);
}

// Returns whether narrow estimates (kernels/reduce/estimate.h) suit the elements.
PORTABLE bool is_narrow(struct cell_rule rule) {
    return rule.bytes <= (rule.type != WIDE_FLOAT && needs_squares(rule.kind) ? 2 : 4);
}

// Returns the index of a cell's first element in input 0. Cells count from the call's first.
PORTABLE int64_t cell_start(const struct routine_call *call, int64_t cell) {
    int64_t inner = call->sizes[ROW_INNER], row = inner == 1 ? cell : cell / inner;
    return (call->first_row + row) * call->sizes[ROW_REDUCED] * inner + (cell - row * inner) -
           call->input_first[0];
}

// Returns how many of a cell's elements count.
PORTABLE int64_t cell_count(const struct routine_call *call, int64_t cell) {
    if (!call->sizes[ROW_COUNTED])
        return call->sizes[ROW_REDUCED];
    int64_t index = call->first_row * call->sizes[ROW_INNER] + cell - call->input_first[1];
    return count_left(((const int64_t *)call->inputs[1])[index], call->sizes[ROW_DDOF]);
}

PORTABLE void start_moments(struct moments *moments, const struct routine_call *call, int64_t cell,
                            struct cell_rule rule, uint64_t *room) {
    moments->type = rule.type;
    moments->bytes = rule.bytes;
    place_moments(moments, room);
    moments->ddof = call->sizes[ROW_DDOF];
    moments->count = cell_count(call, cell);
}

PORTABLE void store_bits(void *array, int64_t index, int bytes, uint64_t bits) {
    if (bytes == 8)
        ((uint64_t *)array)[index] = bits;
    else if (bytes == 4)
        ((uint32_t *)array)[index] = (uint32_t)bits;
    else if (bytes == 2)
        ((uint16_t *)array)[index] = (uint16_t)bits;
    else
        ((uint8_t *)array)[index] = (uint8_t)bits;
}

PORTABLE void store_cell(const struct routine_call *call, int64_t cell, struct cell_rule rule,
                         uint64_t bits, bool overflows) {
    bits = call->sizes[ROW_REPORTS_OVERFLOW] ? overflows : rule.result_is_bool ? bits & 1 : bits;
    store_bits(call->output, cell, rule.result_bytes, bits);
}

// Returns a cell's rounded SUM, MEAN, VAR or STD, or NaN if its estimate does not prove one.
PORTABLE double estimate_cell(const struct routine_call *call, int64_t cell,
                              struct cell_rule rule) {
    int64_t start = cell_start(call, cell), reduced = call->sizes[ROW_REDUCED];
    double count = (double)cell_count(call, cell);
    struct group_range range = group_range_empty();
    for (int64_t i = 0; needs_squares(rule.kind) && i < reduced; i++)
        group_range_add(&range,
                        double_at(call->inputs[0], start + i * call->sizes[ROW_INNER], rule));
    range = group_range_with_zeros(range, count);
    struct estimate sum = {0, 0, 0}, squares = {0, 0, 0};
    for (int64_t i = 0; i < reduced; i++) {
        double value = double_at(call->inputs[0], start + i * call->sizes[ROW_INNER], rule);
        if (needs_squares(rule.kind)) {
            value = shift_element(value, group_range_shift(range));
            estimate_add_square(&squares, value, 1, is_narrow(rule));
        }
        estimate_add(&sum, value, is_narrow(rule));
    }
    return round_group(rule.kind, sum, squares, range, count, (double)call->sizes[ROW_DDOF],
                       rule.result_bytes);
}

// Returns lower + upper * 2^32, for two signed sums of digits, and sets `overflows` if that does
// not fit 64 bits.
PORTABLE uint64_t join_digits(uint64_t lower, uint64_t upper, enum wide_type type,
                              bool *overflows) {
    upper += (uint64_t)((int64_t)lower >> 32);
    *overflows = (upper + (type == WIDE_SIGNED ? 0x80000000u : 0)) >> 32 != 0;
    return upper << 32 | (lower & DIGIT_MASK);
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

PORTABLE bool has_nan(const struct routine_call *call, int64_t start, struct cell_rule rule) {
    for (int64_t i = 0; rule.type == WIDE_FLOAT && i < call->sizes[ROW_REDUCED]; i++)
        if (flags_of(double_at(call->inputs[0], start + i * call->sizes[ROW_INNER], rule)) ==
            SAW_NAN)
            return true;
    return false;
}

// Returns whether a cell's SUM, MEAN, VAR or STD is NaN for a reason that needs no sums.
PORTABLE bool is_plainly_nan(const struct routine_call *call, int64_t cell, struct cell_rule rule) {
    return (rule.kind != REDUCE_SUM && cell_count(call, cell) == 0) ||
           has_nan(call, cell_start(call, cell), rule);
}

// Returns the bits of a cell's rounded SUM, MEAN, VAR or STD, from exact sums. Here and below,
// `room` has moment_words.
PORTABLE uint64_t round_cell_exactly(const struct routine_call *call, int64_t cell,
                                     struct cell_rule rule, uint64_t *room) {
    struct moments moments;
    start_moments(&moments, call, cell, rule, room);
    sum_elements(moments.sum, call, cell_start(call, cell), rule, false);
    if (needs_squares(rule.kind))
        sum_elements(moments.squares, call, cell_start(call, cell), rule, true);
    uint64_t bits = 0;
    bool overflows = false;
    // The mean of integers beyond 2^53 has had no estimate yet.
    if (rule.type != WIDE_FLOAT && rule.kind == REDUCE_MEAN &&
        prove_from_states(&moments, rule.kind, moments.sum, moments.squares, &bits))
        return bits;
    return finish_moments(&moments, rule.kind, &overflows);
}

// Reduces a short cell from start to end.
PORTABLE void reduce_short_cell(const struct routine_call *call, int64_t cell,
                                struct cell_rule rule, uint64_t *room) {
    int64_t start = cell_start(call, cell);
    uint64_t bits = 0;
    bool overflows = false;
    if (is_estimated(rule)) {
        double rounded = estimate_cell(call, cell, rule);
        bits = rounded == rounded                 ? bits_of_rounded(rounded, rule.result_bytes)
               : is_plainly_nan(call, cell, rule) ? nan_bits(rule.result_bytes)
                                                  : round_cell_exactly(call, cell, rule, room);
    } else if (rule.kind == REDUCE_SUM) {
        sum_elements(room, call, start, rule, false);
        bits = join_digits(room[1], room[2], rule.type, &overflows);
    } else {
        bits = find_extreme(call, start, rule);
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
