// These functions move points into and out of a transform, and relate them to the bins of a real
// one.
#ifndef GPUBATCH_KERNELS_FOURIER_POINTS_H
#define GPUBATCH_KERNELS_FOURIER_POINTS_H

#include "kernels/fourier/butterflies.h"

// In this file, rows count from the call's first.
PORTABLE const part *input_row(const struct routine_call *call, int64_t row) {
    int64_t element = (call->first_row + row) * call->sizes[FOURIER_ROW_ELEMENTS] -
                      call->input_first[FOURIER_DATA];
    return (const part *)call->inputs[FOURIER_DATA] +
           (call->sizes[FOURIER_FLAGS] & FOURIER_COMPLEX_DATA ? 2 * element : element);
}

PORTABLE part *output_row(const struct routine_call *call, int64_t row) {
    return (part *)call->output + row * call->sizes[FOURIER_KEPT];
}

PORTABLE point point_at(const void *parts, int64_t index) {
    return make_point(((const part *)parts)[2 * index], ((const part *)parts)[2 * index + 1]);
}

PORTABLE void write_result(part *parts, int64_t index, point value) {
    value = canonical_point(value);
    parts[2 * index] = value.real;
    parts[2 * index + 1] = value.imag;
}

PORTABLE point entering(point value, int64_t flags, const void *weights, int64_t index) {
    value = swapped_if(flags & FOURIER_SWAP_INPUT, value);
    return flags & FOURIER_WEIGH_INPUT ? times(value, point_at(weights, index)) : value;
}

PORTABLE point leaving(point value, int64_t flags, const void *weights, int64_t index, part scale) {
    if (flags & FOURIER_WEIGH_OUTPUT)
        value = times(value, conjugate(point_at(weights, index)));
    return swapped_if(flags & FOURIER_SWAP_OUTPUT, scaled(value, scale));
}

PORTABLE part scale_of(const struct routine_call *call) {
    return (part)from_bits_f64((uint64_t)call->sizes[FOURIER_SCALE]);
}

// `merged` and `split` give point k from the points k and half - k, where half is half the real
// length.
PORTABLE point merged(point own, point opposite, const part *roots, int64_t half, int64_t k) {
    point difference = minus(own, conjugate(opposite));
    return plus_turned(plus(own, conjugate(opposite)),
                       times(difference, make_point(roots[k], -roots[half + 1 + k])));
}

PORTABLE point split(point own, point opposite, const part *roots, int64_t half, int64_t k) {
    point difference = minus(own, conjugate(opposite));
    return minus_turned(plus(own, conjugate(opposite)),
                        times(difference, make_point(roots[k], roots[half + 1 + k])));
}

PORTABLE point given_point(const struct routine_call *call, const part *input, int64_t index) {
    int64_t left = call->sizes[FOURIER_GIVEN] - 2 * index;
    return make_point(left > 0 ? input[2 * index] : 0, left > 1 ? input[2 * index + 1] : 0);
}

// The bins 0 and length / 2 of a real signal are real, so their imaginary parts are ignored.
PORTABLE point given_bin(const struct routine_call *call, const part *input, int64_t k) {
    point bin = given_point(call, input, k);
    return make_point(bin.real, k == 0 || 2 * k == call->sizes[FOURIER_REAL_LENGTH] ? 0 : bin.imag);
}

// Returns how many points enter the transform; the others are zero.
PORTABLE int64_t loaded_points(const struct routine_call *call) {
    int64_t flags = call->sizes[FOURIER_FLAGS], real_length = call->sizes[FOURIER_REAL_LENGTH];
    return flags & FOURIER_MERGE    ? real_length / 2
           : flags & FOURIER_MIRROR ? real_length
                                    : (call->sizes[FOURIER_GIVEN] + 1) / 2;
}

PORTABLE point load_point(const struct routine_call *call, int64_t row, int64_t k) {
    int64_t flags = call->sizes[FOURIER_FLAGS], real_length = call->sizes[FOURIER_REAL_LENGTH];
    int64_t half = real_length >> 1;
    if (k >= loaded_points(call))
        return make_point(0, 0);
    const part *input = input_row(call, row);
    point value;
    if (flags & FOURIER_MERGE)
        value = merged(given_bin(call, input, k), given_bin(call, input, half - k),
                       (const part *)call->inputs[FOURIER_ROOTS], half, k);
    else if (flags & FOURIER_MIRROR)
        value = k <= half ? given_bin(call, input, k)
                          : conjugate(given_bin(call, input, real_length - k));
    else
        value = given_point(call, input, k);
    return entering(value, flags, call->inputs[FOURIER_INPUT_WEIGHTS], k);
}

// Returns how many points leave the transform. In a split, point 0 gives the last bin too.
PORTABLE int64_t stored_points(const struct routine_call *call) {
    return call->sizes[FOURIER_KEPT] / 2 - (call->sizes[FOURIER_FLAGS] & FOURIER_SPLIT ? 1 : 0);
}

PORTABLE int64_t opposite_of(const struct routine_call *call, int64_t k) {
    return k == 0 ? 0 : stored_points(call) - k;
}

// Stores point k, which is below stored_points. Only a split uses `opposite`, which is point
// opposite_of(k).
PORTABLE void store_point(const struct routine_call *call, int64_t row, int64_t k, point own,
                          point opposite) {
    int64_t flags = call->sizes[FOURIER_FLAGS], half = stored_points(call);
    const void *weights = call->inputs[FOURIER_OUTPUT_WEIGHTS];
    const part *roots = (const part *)call->inputs[FOURIER_ROOTS];
    part *output = output_row(call, row);
    own = leaving(own, flags, weights, k, scale_of(call));
    if (flags & FOURIER_SPLIT) {
        opposite = leaving(opposite, flags, weights, opposite_of(call, k), scale_of(call));
        if (k == 0)
            write_result(output, half, split(own, own, roots, half, half));
        own = split(own, opposite, roots, half, k);
    }
    write_result(output, k, own);
}

#endif
