// These are the loops behind kernels/reduce/columns.h. Each has no branch, and looks for the rare
// elements that need the slow path only after it has seen that there are some.
#include "kernels/reduce/columns.h"
#include "kernels/simd.h"

static uint64_t *state_of(const struct columns *columns, int64_t column) {
    const struct accumulator *accumulator = &columns->accumulator;
    return &columns->states[column % accumulator->cells * accumulator_layout(accumulator).words];
}

// Replaces the values by their rounding errors. Returns whether any is left.
static bool add_to_terms(double *restrict terms, double *restrict values, int count) {
    uint64_t left = 0;
    for (int i = 0; i < count; i++) {
        values[i] = add_to_term(&terms[i], values[i]);
        left |= bits_of_f64(values[i]);
    }
    return (left & ~SIGN_BIT) != 0;
}

// Adds the values to their columns' expansions, and overwrites `values`.
static void add_to_expansion(struct columns *columns, int plane, int64_t column, double *values,
                             int count) {
    double *terms = (double *)columns->partials + plane * columns->width + column;
    for (int term = 0; term < EXPANSION_TERMS; term++)
        if (!add_to_terms(terms + term * columns->width, values, count))
            return;
    int lowest = accumulator_layout(&columns->accumulator).lowest;
    for (int i = 0; i < count; i++)
        if (values[i] != 0)
            add_deposit(state_of(columns, column + i), deposit_of_float(values[i], lowest));
}

PORTABLE bool is_ordinary(double value, bool squares) {
    return squares ? square_fits_expansion(value) : fits_expansion(value);
}

PORTABLE void add_floats(struct columns *columns, int64_t column, const double *values, int count,
                         bool squares, bool split_squares) {
    double upper[MAX_STRIP], lower[MAX_STRIP];
    uint64_t left_out = 0;
    for (int i = 0; i < count; i++) {
        double value = is_ordinary(values[i], squares) ? values[i] : 0;
        left_out |= bits_of_f64(value) ^ bits_of_f64(values[i]);
        upper[i] = squares ? value * value : value;
        if (split_squares)
            lower[i] = fma(value, value, -upper[i]);
    }
    add_to_expansion(columns, 0, column, upper, count);
    if (split_squares)
        add_to_expansion(columns, EXPANSION_TERMS, column, lower, count);
    for (int i = 0; left_out && i < count; i++)
        if (!is_ordinary(values[i], squares))
            add_float(state_of(columns, column + i), values[i],
                      (int)dtypes[columns->accumulator.operand].size, squares);
}

PORTABLE void add_digits(uint64_t *restrict digits, const uint64_t *restrict values, int count,
                         enum wide_type type, bool squares, int digit) {
    for (int i = 0; i < count; i++)
        digits[i] += integer_digit(values[i], type, squares, digit);
}

// Returns value i as a word. It copies bytes, because the values may be floats.
PORTABLE uint64_t word_at(const void *values, int i) {
    uint64_t word;
    memcpy(&word, (const char *)values + sizeof word * (size_t)i, sizeof word);
    return word;
}

PORTABLE void add_keys(struct columns *columns, int64_t column, const void *restrict values,
                       int count, enum wide_type type, bool smallest) {
    uint64_t *restrict keys = (uint64_t *)columns->partials + column;
    bool skip_nan = columns->accumulator.skip_nan;
    if (columns->accumulator.kind == ACCUMULATE_EXTREME) {
        for (int i = 0; i < count; i++) {
            uint64_t key = skip_nan ? key_of(word_at(values, i), type, smallest, true)
                                    : key_of(word_at(values, i), type, smallest, false);
            keys[i] = key > keys[i] ? key : keys[i];
        }
        return;
    }
    uint64_t *restrict positions = (uint64_t *)columns->partials + columns->width + column;
    uint64_t first = ~(uint64_t)columns->taken;
    for (int i = 0; i < count; i++) {
        uint64_t key = key_of(word_at(values, i), type, smallest, false);
        bool beats = position_beats(key, first - (uint64_t)i, keys[i], positions[i]);
        keys[i] = beats ? key : keys[i];
        positions[i] = beats ? first - (uint64_t)i : positions[i];
    }
}

// Constant arguments make each call a loop of its own.
PORTABLE void add_of_type(struct columns *columns, int64_t column, const void *values, int count,
                          enum wide_type type) {
    const struct accumulator *accumulator = &columns->accumulator;
    uint64_t *digits = (uint64_t *)columns->partials + column;
    if (accumulator->kind == ACCUMULATE_SUM && type == WIDE_FLOAT) {
        add_floats(columns, column, values, count, false, false);
    } else if (accumulator->kind == ACCUMULATE_SUM) {
        add_digits(digits, values, count, type, false, 0);
        add_digits(digits + columns->width, values, count, type, false, 1);
    } else if (accumulator->kind != ACCUMULATE_SQUARES && accumulator->smallest) {
        add_keys(columns, column, values, count, type, true);
    } else if (accumulator->kind != ACCUMULATE_SQUARES) {
        add_keys(columns, column, values, count, type, false);
    } else if (type == WIDE_FLOAT && accumulator->operand == DTYPE_FLOAT32) {
        add_floats(columns, column, values, count, true, false);
    } else if (type == WIDE_FLOAT) {
        add_floats(columns, column, values, count, true, true);
    } else {
        int limbs = accumulator_layout(accumulator).words - 1;
        UNROLL
        for (int digit = 0; digit < 4; digit++)
            if (digit + 1 < limbs)
                add_digits(digits + digit * columns->width, values, count, type, true, digit);
    }
}

strip_adder SIMD_NAME(add_strip);

void SIMD_NAME(add_strip)(struct columns *columns, int64_t column, const void *values, int count) {
    enum wide_type type = wide_type_of(columns->accumulator.operand);
    if (type == WIDE_FLOAT)
        add_of_type(columns, column, values, count, WIDE_FLOAT);
    else if (type == WIDE_SIGNED)
        add_of_type(columns, column, values, count, WIDE_SIGNED);
    else
        add_of_type(columns, column, values, count, WIDE_UNSIGNED);
}
