// A slot holds a point in shared memory or scratch, aligned so that one instruction moves it.
#ifndef GPUBATCH_KERNELS_FOURIER_SLOT_CUH
#define GPUBATCH_KERNELS_FOURIER_SLOT_CUH

#include "kernels/fourier/points.h"

struct __align__(2 * sizeof(part)) slot {
    point value;
};

#endif
