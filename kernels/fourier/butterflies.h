// This header defines the arithmetic of a transform, in the precision that the includer names as
// FOURIER_WIDTH. These operations fix the bits of every result; the CPU and the GPU only schedule
// them differently. Each product that feeds a sum is an explicit fma, which leaves a compiler
// nothing to contract.
#ifndef GPUBATCH_KERNELS_FOURIER_BUTTERFLIES_H
#define GPUBATCH_KERNELS_FOURIER_BUTTERFLIES_H

#include "kernels/fourier/layout.h"

#if FOURIER_WIDTH == 32
typedef float part;
typedef complex64 point;
#define PART_FMA fmaf
#define PART_NAN from_bits_f32(0x7fc00000U)
#else
typedef double part;
typedef complex128 point;
#define PART_FMA fma
#define PART_NAN from_bits_f64(0x7ff8000000000000U)
#endif

PORTABLE point make_point(part real, part imag) {
    point result = {real, imag};
    return result;
}

PORTABLE point plus(point a, point b) {
    return make_point(a.real + b.real, a.imag + b.imag);
}

PORTABLE point minus(point a, point b) {
    return make_point(a.real - b.real, a.imag - b.imag);
}

// Returns a + i b.
PORTABLE point plus_turned(point a, point b) {
    return make_point(a.real - b.imag, a.imag + b.real);
}

// Returns a - i b.
PORTABLE point minus_turned(point a, point b) {
    return make_point(a.real + b.imag, a.imag - b.real);
}

PORTABLE point scaled(point a, part factor) {
    return make_point(a.real * factor, a.imag * factor);
}

PORTABLE point plus_scaled(point a, part factor, point b) {
    return make_point(PART_FMA(factor, b.real, a.real), PART_FMA(factor, b.imag, a.imag));
}

PORTABLE point times(point a, point b) {
    return make_point(PART_FMA(a.real, b.real, -(a.imag * b.imag)),
                      PART_FMA(a.real, b.imag, a.imag * b.real));
}

PORTABLE point conjugate(point a) {
    return make_point(a.real, -a.imag);
}

PORTABLE point swapped_if(bool swap, point a) {
    return make_point(swap ? a.imag : a.real, swap ? a.real : a.imag);
}

PORTABLE point canonical_point(point a) {
    return make_point(a.real == a.real ? a.real : PART_NAN, a.imag == a.imag ? a.imag : PART_NAN);
}

PORTABLE void butterfly_2(point v[]) {
    point sum = plus(v[0], v[1]);
    v[1] = minus(v[0], v[1]);
    v[0] = sum;
}

PORTABLE void butterfly_4(point v[]) {
    point even_sum = plus(v[0], v[2]), even_difference = minus(v[0], v[2]);
    point odd_sum = plus(v[1], v[3]), odd_difference = minus(v[1], v[3]);
    v[0] = plus(even_sum, odd_sum);
    v[1] = minus_turned(even_difference, odd_difference);
    v[2] = minus(even_sum, odd_sum);
    v[3] = plus_turned(even_difference, odd_difference);
}

PORTABLE void butterfly_8(point v[]) {
    const part root_half = (part)0.70710678118654752440;
    point even[4] = {v[0], v[2], v[4], v[6]}, odd[4] = {v[1], v[3], v[5], v[7]};
    butterfly_4(even);
    butterfly_4(odd);
    point first = minus_turned(odd[1], odd[1]), third = plus_turned(odd[3], odd[3]);
    v[0] = plus(even[0], odd[0]);
    v[1] = plus_scaled(even[1], root_half, first);
    v[2] = minus_turned(even[2], odd[2]);
    v[3] = plus_scaled(even[3], -root_half, third);
    v[4] = minus(even[0], odd[0]);
    v[5] = plus_scaled(even[1], -root_half, first);
    v[6] = plus_turned(even[2], odd[2]);
    v[7] = plus_scaled(even[3], root_half, third);
}

// Returns exp(2 pi i k / radix), for the radices 3, 5 and 7 and 0 < k < radix.
PORTABLE point odd_root(int radix, int k) {
    int nearest = 2 * k < radix ? k : radix - k;
    point root = make_point((part)-0.5, (part)0.86602540378443864676);
    if (radix == 5 && nearest == 1)
        root = make_point((part)0.30901699437494742410, (part)0.95105651629515357212);
    if (radix == 5 && nearest == 2)
        root = make_point((part)-0.80901699437494742410, (part)0.58778525229247312917);
    if (radix == 7 && nearest == 1)
        root = make_point((part)0.62348980185873353053, (part)0.78183148246802980871);
    if (radix == 7 && nearest == 2)
        root = make_point((part)-0.22252093395631440429, (part)0.97492791218182360702);
    if (radix == 7 && nearest == 3)
        root = make_point((part)-0.90096886790241912624, (part)0.43388373911755812048);
    return nearest == k ? root : conjugate(root);
}

// Points j and radix - j meet the same cosines and opposite sines.
PORTABLE void butterfly_odd(int radix, point v[]) {
    point first = v[0], sums[MAX_RADIX / 2], differences[MAX_RADIX / 2];
    UNROLL
    for (int j = 1; j <= radix / 2; j++) {
        sums[j] = plus(v[j], v[radix - j]);
        differences[j] = minus(v[j], v[radix - j]);
        v[0] = plus(v[0], sums[j]);
    }
    UNROLL
    for (int k = 1; k <= radix / 2; k++) {
        point cosines = first, sines = make_point(0, 0);
        UNROLL
        for (int j = 1; j <= radix / 2; j++) {
            point root = odd_root(radix, j * k % radix);
            cosines = plus_scaled(cosines, root.real, sums[j]);
            sines = plus_scaled(sines, root.imag, differences[j]);
        }
        v[k] = minus_turned(cosines, sines);
        v[radix - k] = plus_turned(cosines, sines);
    }
}

// Runs one butterfly of a Stockham stage, which joins `radix` transforms of `span` points into one.
// Butterfly j of a row has the phase j % span. It takes v[t] from point j + t * length / radix, and
// gives it to point (j - phase) * radix + phase + t * span.
PORTABLE void butterfly(int radix, point v[], const part *twiddles, int64_t length, int64_t span,
                        int64_t phase) {
    if (span > 1) {
        UNROLL
        for (int t = 1; t < radix; t++) {
            const part *twiddle = twiddles + t * span + phase;
            v[t] = times(v[t], make_point(twiddle[0], twiddle[length]));
        }
    }
    if (radix == 8)
        butterfly_8(v);
    else if (radix == 4)
        butterfly_4(v);
    else if (radix == 2)
        butterfly_2(v);
    else
        butterfly_odd(radix, v);
}

#endif
