// This header declares the CPU's loops for the Fourier routines, which are built once per precision
// and instruction set.
#ifndef GPUBATCH_KERNELS_FOURIER_LOOPS_H
#define GPUBATCH_KERNELS_FOURIER_LOOPS_H

#include "kernels/routine_call.h"
#include "kernels/simd.h"

// A transform's scratch is four planes this many parts apart: the real and imaginary parts of two
// rows. The gap keeps the planes of a power of two from meeting in the same sets of the cache.
static inline int64_t fourier_plane_pitch(int64_t length) {
    return (length + 15) / 16 * 16 + 80;
}

typedef void fourier_loop(const struct routine_call *call);

SIMD_DECLARE(fourier_loop, fourier_loop_f32);
SIMD_DECLARE(fourier_loop, fourier_loop_f64);

#endif
