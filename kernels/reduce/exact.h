// This header defines the exact states of reductions, for host and device. A state is an array of
// 64-bit words, all zero when empty, and adding to it commutes: that is why results do not depend
// on chunks, threads or GPUs.
//
// A sum is a word of flags, then a fixed-point number in limbs, lowest first. A limb stands for 32
// bits and has 31 to spare, so additions need no carry until `carry_limbs` makes the state
// canonical. An extreme is a key that grows with the wanted order.
//
// The files of this folder:
//   rounding.h         from states to results, on host and device
//   estimate.h         the same results from pairs of doubles, where an error bound proves them
//   accumulator.h, .c  the host's sizes, merging and results of states
//   columns*           how the CPU adds elements to states
//   partial.cuh        how a GPU's threads do; anchored.cuh is their faster float sum
//   rows.h, .c, .cuh   the routine that reduces within rows; row_cells.h has one cell's steps
//   batches*           how the CPU reduces many cells of rows side by side
#ifndef GPUBATCH_KERNELS_REDUCE_EXACT_H
#define GPUBATCH_KERNELS_REDUCE_EXACT_H

#include "kernels/portable.h"

// An element adds at most two 32-bit digits to a limb, so this many fit between two carries.
#define MAX_UNCARRIED_ELEMENTS ((int64_t)1 << 29)

#define DIGIT_MASK 0xffffffffu
#define SIGN_BIT ((uint64_t)1 << 63)

enum {
    SAW_NAN = 1,
    SAW_INFINITY = 2,
    SAW_NEGATIVE_INFINITY = 4,
    MAX_SUM_WORDS = 70,
    MAX_SQUARES_WORDS = 136,
};

// Reductions take their operand widened to one of these, which keeps every value and their order.
enum wide_type {
    WIDE_UNSIGNED,
    WIDE_SIGNED,
    WIDE_FLOAT,
};

// `lowest` is the exponent of the first limb's last bit.
struct sum_layout {
    int words, lowest;
};

// Returns a layout with room for 2^48 values, or their squares, of a type that had `bytes` bytes
// before widening.
PORTABLE struct sum_layout layout_of_sum(enum wide_type type, int bytes, bool squares) {
    struct sum_layout layout = {0, 0};
    if (type != WIDE_FLOAT) {
        int value_bytes = squares ? 2 * bytes : bytes;
        layout.words = value_bytes <= 4 ? 3 : 2 + value_bytes / 4;
    } else if (bytes == 4) {
        layout.words = squares ? 22 : 13;
        layout.lowest = squares ? -298 : -149;
    } else {
        layout.words = squares ? (int)MAX_SQUARES_WORDS : (int)MAX_SUM_WORDS;
        layout.lowest = squares ? -2148 : -1074;
    }
    return layout;
}

// A deposit is what to add to the words `word`, `word + 1` and `word + 2` of a sum.
struct deposit {
    int word;
    uint64_t digits[3];
};

// Returns the deposit of `magnitude` times 2^position, in units of the sum's last bit.
PORTABLE struct deposit deposit_of_integer(uint64_t magnitude, int position, bool negative) {
    int shift = position % 32;
    uint64_t upper = magnitude >> (32 - shift);
    struct deposit deposit = {1 + position / 32,
                              {(magnitude << shift) & DIGIT_MASK, upper & DIGIT_MASK, upper >> 32}};
    UNROLL
    for (int i = 0; i < 3; i++)
        deposit.digits[i] = negative ? 0 - deposit.digits[i] : deposit.digits[i];
    return deposit;
}

// A finite value's magnitude is significand_of(value) * 2^exponent_of(value).
PORTABLE uint64_t significand_of(double value) {
    uint64_t bits = bits_of_f64(value) & ~SIGN_BIT, hidden = (uint64_t)1 << 52;
    return bits < hidden ? bits : (bits & (hidden - 1)) | hidden;
}

PORTABLE int exponent_of(double value) {
    int biased = (int)(bits_of_f64(value) >> 52 & 0x7ff);
    return (biased ? biased : 1) - 1075;
}

// Returns the deposit of a finite multiple of 2^lowest that is not zero.
PORTABLE struct deposit deposit_of_float(double value, int lowest) {
    int position = exponent_of(value) - lowest;
    int zeros = position < 0 ? -position : 0;
    return deposit_of_integer(significand_of(value) >> zeros, position + zeros, value < 0);
}

// Returns the deposit of the lower (0) or upper (1) half of any finite float64's square, which no
// float64 can hold.
PORTABLE struct deposit deposit_of_square(double value, int half) {
    uint64_t significand = significand_of(value);
    uint64_t part = half ? multiply_high(significand, significand) : significand * significand;
    return deposit_of_integer(part, 2 * (exponent_of(value) + 1074) + 64 * half, false);
}

// Adds a deposit to a state that no other thread touches.
PORTABLE void add_deposit(uint64_t *state, struct deposit deposit) {
    UNROLL
    for (int i = 0; i < 3; i++)
        state[deposit.word + i] += deposit.digits[i];
}

// Returns the SAW_ flag of a NaN or an infinity, or zero for a finite value.
PORTABLE uint64_t flags_of(double value) {
    if (value != value)
        return SAW_NAN;
    if (fabs(value) <= 0x1.fffffffffffffp1023)
        return 0;
    return value > 0 ? SAW_INFINITY : SAW_NEGATIVE_INFINITY;
}

// Adds any float, or its square, to a state that no other thread touches.
PORTABLE void add_float(uint64_t *state, double value, int bytes, bool squares) {
    state[0] |= flags_of(value);
    if (flags_of(value) || value == 0)
        return;
    if (squares && bytes == 8) {
        add_deposit(state, deposit_of_square(value, 0));
        add_deposit(state, deposit_of_square(value, 1));
    } else {
        int lowest = layout_of_sum(WIDE_FLOAT, bytes, squares).lowest;
        add_deposit(state, deposit_of_float(squares ? value * value : value, lowest));
    }
}

// Leaves 32 bits in every limb but the last, which takes the sign.
PORTABLE void carry_limbs(uint64_t *state, int words) {
    for (int i = 1; i + 1 < words; i++) {
        state[i + 1] += (uint64_t)((int64_t)state[i] >> 32);
        state[i] &= DIGIT_MASK;
    }
}

// Limbs are slow, so values first go to an expansion: a few doubles, each holding what the one
// before rounded away. This adds `value` to one term and returns the rounding error, exactly.
PORTABLE double add_to_term(double *term, double value) {
    double sum = *term + value;
    double added = sum - *term;
    double error = (*term - (sum - added)) + (value - added);
    *term = sum;
    return error;
}

// Returns whether an expansion can take MAX_UNCARRIED_ELEMENTS values of this size without
// overflow.
PORTABLE bool fits_expansion(double value) {
    return fabs(value) < 0x1p960;
}

// Returns whether a product and a fused multiply-add split the square exactly, into values that fit
// an expansion.
PORTABLE bool square_fits_expansion(double value) {
    return (fabs(value) < 0x1p470) & ((fabs(value) > 0x1p-470) | (value == 0));
}

// Returns one of an integer's digits for the limbs. The value has two, and its square four.
PORTABLE uint64_t integer_digit(uint64_t value, enum wide_type type, bool squares, int digit) {
    bool negative = type == WIDE_SIGNED && (int64_t)value < 0;
    if (!squares)
        return digit ? (value >> 32) - ((uint64_t)negative << 32) : value & DIGIT_MASK;
    uint64_t size = negative ? 0 - value : value;
    uint64_t half = digit < 2 ? size * size : multiply_high(size, size);
    return digit % 2 ? half >> 32 : half & DIGIT_MASK;
}

// Returns the key of a widened value's bits. The extreme has the largest key, with -0.0 below 0.0;
// NaN has the largest key of all, or the empty state's if it is skipped.
PORTABLE uint64_t key_of(uint64_t bits, enum wide_type type, bool smallest, bool skip_nan) {
    uint64_t key = type == WIDE_UNSIGNED ? bits : bits ^ SIGN_BIT;
    if (type == WIDE_FLOAT && (int64_t)bits < 0)
        key = ~bits;
    key = smallest ? ~key : key;
    bool is_nan = type == WIDE_FLOAT && (int64_t)(bits & ~SIGN_BIT) > 0x7ff0000000000000;
    return is_nan ? (skip_nan ? 0 : ~(uint64_t)0) : key;
}

// Undoes key_of. A NaN comes back with other bits.
PORTABLE uint64_t bits_of_key(uint64_t key, enum wide_type type, bool smallest) {
    key = smallest ? ~key : key;
    if (type == WIDE_FLOAT && (int64_t)key >= 0)
        return ~key;
    return type == WIDE_UNSIGNED ? key : key ^ SIGN_BIT;
}

// The state of an extreme with its position is the key, the inverted index (so that of equal keys
// the first is the largest, and any beats the empty state), and a lock for the device.
enum {
    POSITION_WORDS = 3
};

PORTABLE bool position_beats(uint64_t key, uint64_t inverted_index, uint64_t best_key,
                             uint64_t best_inverted_index) {
    return (key > best_key) | ((key == best_key) & (inverted_index > best_inverted_index));
}

#endif
