// These functions compute the twiddles, roots and chirps in float64. A float32 table holds these
// values rounded.
#ifndef GPUBATCH_KERNELS_FOURIER_TABLES_H
#define GPUBATCH_KERNELS_FOURIER_TABLES_H

#include "kernels/elementary.h"
#include "kernels/fourier/layout.h"

// Returns a part of exp(-2 pi i numerator / denominator), for a fraction in [0, 1). Whole quarter
// turns are taken off in integers, so that the one rounded quotient is at most 1/8.
PORTABLE double root_part(int32_t numerator, int32_t denominator, bool imaginary) {
    int32_t quarters = (8 * numerator + denominator) / (2 * denominator);
    int32_t rest = 4 * numerator - quarters * denominator;
    double sine, cosine;
    sincos_turns_f64((double)(rest < 0 ? -rest : rest) / (4 * (double)denominator), &sine, &cosine);
    // The imaginary part is the cosine of a quarter turn more.
    quarters += imaginary;
    double value = quarters % 2 == 0 ? cosine : rest < 0 ? sine : -sine;
    return quarters & 2 ? -value : value;
}

// Entry t * span + phase belongs to the stage of that span, so the stages fill the table exactly.
PORTABLE double twiddle_part(int32_t length, int32_t entry, bool imaginary) {
    int32_t span = 1, radix = NEXT_RADIX(length);
    while (span * radix <= entry) {
        span *= radix;
        radix = NEXT_RADIX(length / span);
    }
    return root_part(entry / span * (entry % span), span * radix, imaginary);
}

PORTABLE double table_part(const struct routine_call *call, int64_t position) {
    int32_t length = (int32_t)call->sizes[FOURIER_LENGTH];
    int64_t points = call->sizes[FOURIER_KEPT] / 2;
    bool second_plane = position >= points;
    int32_t entry = (int32_t)(second_plane ? position - points : position);
    if (call->sizes[FOURIER_STEP] == FOURIER_TWIDDLE_TABLE)
        return twiddle_part(length, entry, second_plane);
    if (call->sizes[FOURIER_STEP] == FOURIER_ROOT_TABLE)
        return root_part(entry, length, second_plane);
    int64_t k = position / 2 < length ? position / 2 : points - position / 2;
    if (k >= length)
        return 0;
    return root_part((int32_t)(k * k % (2 * (int64_t)length)), 2 * length, position % 2);
}

#endif
