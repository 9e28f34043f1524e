// These functions compute sums, means, variances and deviations in pairs of doubles, on host and
// device, with a bound on what was lost. Where the bound proves how the true value rounds, the
// result has the bits of kernels/reduce/rounding.h at a fraction of the cost. Where it does not,
// the caller takes that exact route.
//
// The proof rests on four facts:
// - add_to_term returns an addition's rounding error exactly. So does fma for a quotient or a
//   product by an integer, and for any other product that is not tiny. Bounds are made of these
//   errors, so an exact computation has the bound 0, and its ties are decided.
// - Any other underflow loses at most 2^-1075, and UNDERFLOW_BOUND is added wherever one can occur.
// - A bound is itself rounded, but its terms are never negative, so 2^32 steps change it by a
//   factor below 1.001. round_estimate doubles it.
// - An overflow, an infinity or a NaN makes the bound NaN or infinite, which proves nothing.
//
// The functions have no branches on values, so that loops over cells become SIMD loops.
#ifndef GPUBATCH_KERNELS_REDUCE_ESTIMATE_H
#define GPUBATCH_KERNELS_REDUCE_ESTIMATE_H

#include "kernels/reduce/exact.h"
#include "kernels/reduction.h"

#define UNDERFLOW_BOUND 0x1p-1000
// A bound of this value marks an estimate as useless.
#define NO_BOUND from_bits_f64(0x7ff8000000000000u)

// The true value lies within `bound` of high + low.
struct estimate {
    double high, low, bound;
};

PORTABLE void estimate_add_small(struct estimate *sum, double value) {
    sum->bound += fabs(add_to_term(&sum->low, value));
}

// Adds a value. A `narrow` sum leaves `low` at 0, which is precise enough for float32s and for
// integers of up to 32 bits.
PORTABLE void estimate_add(struct estimate *sum, double value, bool narrow) {
    double rest = add_to_term(&sum->high, value);
    if (narrow)
        sum->bound += fabs(rest);
    else
        estimate_add_small(sum, rest);
}

// Adds a value's square times `sign`, which is 1 or -1. A `narrow` value is a float32 or has 26
// bits at most, so a double holds its square.
PORTABLE void estimate_add_square(struct estimate *sum, double value, double sign, bool narrow) {
    double square = value * value;
    estimate_add(sum, sign * square, narrow);
    if (narrow)
        return;
    estimate_add_small(sum, sign * fma(value, value, -square));
    sum->bound += (square < 0x1p-900) & (value != 0) ? UNDERFLOW_BOUND : 0;
}

// Divides by an integer from 1 to 2^53. The result's `low` is at most 2^-52 of its `high`.
PORTABLE struct estimate estimate_quotient(struct estimate x, double divisor) {
    double rest = add_to_term(&x.high, x.low), high = x.high / divisor;
    double remainder = fma(-high, divisor, x.high);
    double lost = x.bound + fabs(add_to_term(&remainder, rest)), low = remainder / divisor;
    lost += fabs(fma(-low, divisor, remainder));
    struct estimate quotient = {high, low, lost / divisor + (lost == 0 ? 0 : UNDERFLOW_BOUND)};
    return quotient;
}

// Returns the variance, from count * squares - sum^2.
PORTABLE struct estimate estimate_unscaled(struct estimate scaled, double count, double ddof) {
    double divisor = count * (count - ddof);
    return estimate_quotient(scaled, (divisor >= 1) & (divisor < 0x1p53) ? divisor : NO_BOUND);
}

PORTABLE struct estimate estimate_variance(struct estimate sum, struct estimate squares,
                                           double count, double ddof) {
    double high = count * squares.high, low = count * squares.low;
    struct estimate scaled = {high, fma(count, squares.high, -high),
                              count * squares.bound + fabs(fma(count, squares.low, -low))};
    estimate_add_small(&scaled, low);
    // With sum = h + l + e, its square is h^2 + 2hl + l^2 + (2(h + l) + e)e. The last two terms go
    // to the bound, as does the rounding of 2hl.
    estimate_add_square(&scaled, sum.high, -1, false);
    double cross = 2 * sum.high * sum.low;
    estimate_add_small(&scaled, -cross);
    scaled.bound += fabs(cross) * 0x1p-53 + sum.low * sum.low +
                    (2 * (fabs(sum.high) + fabs(sum.low)) + sum.bound) * sum.bound +
                    ((sum.low != 0) | (sum.bound != 0) ? UNDERFLOW_BOUND : 0);
    return estimate_unscaled(scaled, count, ddof);
}

// Returns the square root of a quotient, by one Newton step from r = sqrt(high). The residual is
// at most 2^-51 r^2, so the step leaves out 2^-105 r, and each of its three roundings loses as
// much. An error e in x moves the root by at most e / r.
PORTABLE struct estimate estimate_root(struct estimate x) {
    bool is_zero = (x.high == 0) & (x.bound == 0);
    double high = sqrt(x.high), inverse = 1 / high;
    double low = (fma(-high, high, x.high) + x.low) * (0.5 * inverse);
    double bound = (x.bound + UNDERFLOW_BOUND) * inverse + high * 0x1p-102;
    struct estimate root = {high, is_zero ? 0 : low, is_zero ? 0 : bound};
    return root;
}

// Returns the estimate of a SUM, MEAN, VAR or STD. The first two do not use `squares`.
PORTABLE struct estimate estimate_moment(enum reduction_kind kind, struct estimate sum,
                                         struct estimate squares, double count, double ddof) {
    if (kind == REDUCE_SUM)
        return sum;
    if (kind == REDUCE_MEAN)
        return estimate_quotient(sum, count);
    struct estimate variance = estimate_variance(sum, squares, count, ddof);
    return kind == REDUCE_VAR ? variance : estimate_root(variance);
}

// Returns the true value rounded to a float of `bytes` bytes, or NaN if the bound leaves that open.
// Rounding is monotonic, so it is enough that both ends of the interval round alike. The margin
// also covers the rounding of low +- margin.
PORTABLE double round_estimate(struct estimate x, int bytes) {
    if (bytes == 4) { // `high` becomes 0, so that each end is rounded only by its cast
        x.bound += fabs(add_to_term(&x.low, x.high));
        x.high = 0;
    }
    double margin = x.bound == 0 ? 0 : 2 * x.bound + fabs(x.low) * 0x1p-51;
    double below = x.high + (x.low - margin), above = x.high + (x.low + margin);
    if (bytes == 4) {
        below = (float)below;
        above = (float)above;
    }
    return bits_of_f64(below) == bits_of_f64(above) ? below : NO_BOUND;
}

// Returns the estimate of a sum's state. It carries as it goes, into signed digits, so that the
// upper limbs of a negative sum become zeros.
PORTABLE struct estimate estimate_of_state(const uint64_t *state, struct sum_layout layout) {
    struct estimate sum = {0, 0, state[0] ? NO_BOUND : 0};
    int64_t carry = 0;
    for (int word = 1; word < layout.words || carry != 0; word++) {
        int64_t limb = carry + (word < layout.words ? (int64_t)state[word] : 0);
        carry = 0;
        if (limb == 0)
            continue;
        int64_t digit = (int32_t)limb;
        carry = (limb - digit) >> 32;
        int exponent = layout.lowest + 32 * (word - 1);
        if (digit == 0)
            continue;
        if (exponent < -1022)
            sum.bound += 0x1p-990;
        else if (exponent > 1023)
            sum.bound = NO_BOUND;
        else
            estimate_add(&sum, (double)digit * from_bits_f64((uint64_t)(exponent + 1023) << 52),
                         false);
    }
    return sum;
}

// A range describes a group's elements apart from its zeros, which may stand for elements that a
// mask left out.
struct group_range {
    double least, greatest, nonzeros;
};

PORTABLE struct group_range group_range_empty(void) {
    struct group_range range = {0x1.fffffffffffffp1023, -0x1.fffffffffffffp1023, 0};
    return range;
}

PORTABLE void group_range_add(struct group_range *range, double value) {
    range->least = (value != 0) & (value < range->least) ? value : range->least;
    range->greatest = (value != 0) & (value > range->greatest) ? value : range->greatest;
    range->nonzeros += value != 0 ? 1 : 0;
}

// Returns the range with the zeros that are among the `count` elements.
PORTABLE struct group_range group_range_with_zeros(struct group_range range, double count) {
    bool has_zeros = range.nonzeros < count;
    range.least = has_zeros & (range.least > 0) ? 0 : range.least;
    range.greatest = has_zeros & (range.greatest < 0) ? 0 : range.greatest;
    return range;
}

// Returns what to subtract from the elements, so that a large mean does not cancel their variance.
// If all lie within a factor of two, their differences are exact (Sterbenz's lemma). If not, the
// variance is at least the largest square over 8 * count, and needs no shift.
PORTABLE double group_range_shift(struct group_range range) {
    bool is_close = (range.greatest <= 2 * range.least) | (range.least >= 2 * range.greatest);
    return is_close ? range.least : 0;
}

PORTABLE double shift_element(double value, double shift) {
    return value - (value != 0 ? shift : 0);
}

// Returns a group's rounded SUM, MEAN, VAR or STD, or NaN if that is not proven. For the last two,
// the sums are of its shifted elements.
PORTABLE double round_group(enum reduction_kind kind, struct estimate sum, struct estimate squares,
                            struct group_range range, double count, double ddof, int bytes) {
    double result = round_estimate(estimate_moment(kind, sum, squares, count, ddof), bytes);
    if (kind != REDUCE_STD)
        return result;
    // A pair's deviation is half its distance. That is often a tie, which no root's bound decides.
    // Either the difference or its half is exact, and a difference of float32s may be rounded
    // twice.
    double half = 0.5 * (range.greatest - range.least);
    bool is_pair = (count == 2) & (ddof == 0) & (sum.bound + half < 0x1p1023);
    return is_pair ? (bytes == 4 ? (float)half : half) : result;
}

// Returns the bits of a rounded result, as a float of `bytes` bytes.
PORTABLE uint64_t bits_of_rounded(double rounded, int bytes) {
    return bytes == 4 ? bits_of_f32((float)rounded) : bits_of_f64(rounded);
}

#endif
