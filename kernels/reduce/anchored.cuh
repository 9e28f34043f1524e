// This header is a faster front for a thread's exact float sum (kernels/reduce/partial.cuh), for
// kernels that take several elements at a time: six operations an element and one branch for them
// all, where the expansion takes fourteen and three branches each.
//
// Two doubles start at anchors far above the elements, in the middle of a binade. While `high`
// stays in its binade, what it gained is an exact difference, and so is the element's remainder.
// That goes to `low`. Elements that move either out of its binade, or that `low` rounds, go to the
// expansion instead, and set new anchors.
#ifndef GPUBATCH_KERNELS_REDUCE_ANCHORED_CUH
#define GPUBATCH_KERNELS_REDUCE_ANCHORED_CUH

#include "kernels/fused.cuh"
#include "kernels/reduce/partial.cuh"

// These distances are in binades. `high` has room for 2^15 elements like those that anchored it,
// and `low` is 2^8 of its last places, so never smaller than a remainder. Together they keep every
// bit of an element that is 2^-28 of those.
#define HIGH_ABOVE_ELEMENTS 16
#define LOW_BELOW_HIGH 44
#define LARGEST_BINADE 2046

// Returns the sign and the biased exponent.
PORTABLE uint32_t binade_of(double value) {
    return (uint32_t)(bits_of_f64(value) >> 32) >> 20;
}

// Returns the middle of a binade, or zero for binade 0, where a sum starts.
PORTABLE double anchor_of(uint32_t binade) {
    return 1.5 * from_bits_f64((uint64_t)binade << 52);
}

// Returns a word that has bits above the lowest 20 if the two differ in binade.
PORTABLE uint32_t upper_difference(double a, double b) {
    return (uint32_t)(bits_of_f64(a) >> 32) ^ (uint32_t)(bits_of_f64(b) >> 32);
}

// Adds the values to the expansion, and sets new anchors. The sum is passed by value, so that the
// caller's share stays in registers.
template <class Anchored, int LANES>
PORTABLE_RARE Anchored add_and_anchor(Anchored sum, uint64_t *state, lanes<double, LANES> values,
                                      int live) {
    sum.drain(state);
    uint32_t binade = LOW_BELOW_HIGH;
    UNROLL
    for (int lane = 0; lane < LANES; lane++) {
        double value = lane < live ? values.of[lane] : 0;
        sum.add(state, value, 0);
        binade = max(binade, binade_of(fabs(value)));
    }
    binade = min(binade + HIGH_ABOVE_ELEMENTS, (uint32_t)LARGEST_BINADE);
    sum.high = anchor_of(binade);
    sum.low = anchor_of(binade - LOW_BELOW_HIGH);
    return sum;
}

// This share serves a state of one cell only, and `gather` must come before `flush`.
template <class Sum> struct anchored : Sum {
    double high, low;

    template <int LANES>
    METHOD void add_lanes(uint64_t *state, const lanes<double, LANES> &values, int live) {
        double new_high = high, new_low = low;
        uint32_t moved = 0;
        bool exact = live == LANES;
        UNROLL
        for (int lane = 0; lane < LANES; lane++) {
            double next_high = new_high + values.of[lane];
            double remainder = values.of[lane] - (next_high - new_high);
            double next_low = new_low + remainder;
            exact &= next_low - new_low == remainder;
            moved |= upper_difference(next_high, high);
            new_high = next_high;
            new_low = next_low;
        }
        moved |= upper_difference(new_low, low);
        if (exact & (moved >> 20 == 0)) {
            high = new_high;
            low = new_low;
        } else {
            *this = add_and_anchor(*this, state, values, live);
        }
    }

    METHOD void drain(uint64_t *state) {
        Sum::add(state, high - anchor_of(binade_of(high)), 0);
        Sum::add(state, low - anchor_of(binade_of(low)), 0);
        high = low = 0;
    }

    METHOD void gather(uint64_t *state) {
        drain(state);
        Sum::gather(state);
    }
};

#endif
