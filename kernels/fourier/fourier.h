// The routines from which job/ops/fourier.c composes a transform of any length.
#ifndef GPUBATCH_KERNELS_FOURIER_FOURIER_H
#define GPUBATCH_KERNELS_FOURIER_FOURIER_H

#include "kernels/fourier/layout.h"
#include "kernels/routine.h"

// Its fields are those of enum fourier_size.
struct fourier_transform {
    int64_t length, real_length;
    int64_t given; // at most; a row may have fewer parts
    int64_t kept;  // even
    int flags;
    double scale;
    enum dtype result;
};

// Whether one routine can transform this length.
bool fourier_has_stages(int64_t length);

// The inputs are all those of enum fourier_input, in one precision. Any table may stand for one
// that the flags do not call for.
struct routine fourier_transform_routine(struct fourier_transform transform, enum dtype operand,
                                         int64_t rows, int64_t row_elements);
// A table of `points` complex numbers, as parts of the real type `dtype`.
struct routine fourier_table_routine(enum fourier_step step, int64_t length, int64_t points,
                                     enum dtype dtype);

#endif
