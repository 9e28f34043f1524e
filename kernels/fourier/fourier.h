// From these routines, src/job/ops/fourier.c composes a Fourier transform of any length.
//
// The files of this folder:
//   fourier.c                      the routines, and their choice of kernels
//   layout.h                       the stages, inputs and sizes, for host and device
//   butterflies.h                  the arithmetic of a stage, which fixes the bits
//   points.h                       how points enter and leave a transform
//   tables.h, tables.cuh           the twiddles, roots and chirps
//   short_rows.cuh, long_rows.cuh  the kernels, in shared memory or in scratch; both use slot.cuh
//   loops.h                        the CPU's loops, which float*_simd.c build from loops_template.h
#ifndef GPUBATCH_KERNELS_FOURIER_FOURIER_H
#define GPUBATCH_KERNELS_FOURIER_FOURIER_H

#include "kernels/fourier/layout.h"
#include "kernels/routine.h"

// This describes one transform. enum fourier_size explains the fields.
struct fourier_transform {
    int64_t length, real_length;
    int64_t given; // the most parts to read; a row may have fewer
    int64_t kept;  // the parts in a row of the result, an even number
    int flags;
    double scale;
    enum dtype result;
};

// Returns whether one routine can transform this length.
bool fourier_has_stages(int64_t length);

// Returns the routine that transforms each row. Its inputs are all those of enum fourier_input, in
// one precision. Any table may stand for one that the flags do not call for.
struct routine fourier_transform_routine(struct fourier_transform transform, enum dtype operand,
                                         int64_t rows, int64_t row_elements);
// Returns the routine that makes a table of `points` complex numbers, as parts of the real type
// `dtype`.
struct routine fourier_table_routine(enum fourier_step step, int64_t length, int64_t points,
                                     enum dtype dtype);

#endif
