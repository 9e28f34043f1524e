// This header gives the stages, inputs and sizes of the Fourier routines to host and device. Arrays
// are addressed in parts, of which a complex number has two, so that a real row can be read or
// written as a complex one of half its length.
#ifndef GPUBATCH_KERNELS_FOURIER_LAYOUT_H
#define GPUBATCH_KERNELS_FOURIER_LAYOUT_H

#include "kernels/routine_call.h"

// Gives the radix of the next stage, when the radices still to come multiply to `rest`; 1 if no
// radix divides it. It is a macro because the device needs it as a constant expression.
#define NEXT_RADIX(rest)                                                                           \
    ((rest) % 8 == 0   ? 8                                                                         \
     : (rest) % 4 == 0 ? 4                                                                         \
     : (rest) % 2 == 0 ? 2                                                                         \
     : (rest) % 3 == 0 ? 3                                                                         \
     : (rest) % 5 == 0 ? 5                                                                         \
     : (rest) % 7 == 0 ? 7                                                                         \
                       : 1)
#define MAX_RADIX 8

enum fourier_step {
    FOURIER_TRANSFORM,
    // The other steps make tables, with one part in each row. The first two hold all real parts,
    // then all imaginary ones.
    FOURIER_TWIDDLE_TABLE,
    FOURIER_ROOT_TABLE,  // exp(-2 pi i k / length) for k up to length / 2
    FOURIER_CHIRP_TABLE, // exp(-pi i k^2 / length) for |k| < length, else 0; negative k wrap around
};

enum fourier_input {
    FOURIER_DATA,
    FOURIER_TWIDDLES,
    FOURIER_ROOTS, // the real length's roots of unity, for merging or splitting
    FOURIER_INPUT_WEIGHTS,
    FOURIER_OUTPUT_WEIGHTS,
    FOURIER_INPUT_COUNT,
};

enum fourier_size {
    FOURIER_STEP,
    FOURIER_LENGTH,
    FOURIER_REAL_LENGTH,  // the length of the real signal whose bins are merged, mirrored or split
    FOURIER_ROW_ELEMENTS, // the elements in a row of the data
    FOURIER_GIVEN,        // the parts of a row that are read; zeros follow them
    FOURIER_KEPT,         // the parts of a row of the result, or of a whole table
    FOURIER_FLAGS,
    FOURIER_SCALE, // the bits of a double
};

// The flags are listed in the order in which they act. Swapping the two parts before and after
// gives the inverse.
enum fourier_flag {
    FOURIER_COMPLEX_DATA = 1 << 0,
    FOURIER_MERGE = 1 << 1,  // bins become the points whose inverse transform is the signal's pairs
    FOURIER_MIRROR = 1 << 2, // bins become the whole spectrum of an odd length
    FOURIER_SWAP_INPUT = 1 << 3,
    FOURIER_WEIGH_INPUT = 1 << 4,
    FOURIER_WEIGH_OUTPUT = 1 << 5, // multiplies by the weights' conjugates, before the scale
    FOURIER_SWAP_OUTPUT = 1 << 6,
    FOURIER_SPLIT = 1 << 7, // the transform of the signal's pairs becomes twice its bins
};

#endif
