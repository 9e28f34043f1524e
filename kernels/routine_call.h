// One chunk of a routine (kernels/routine.h), as its CPU function and its kernels both receive it.
#ifndef GPUBATCH_KERNELS_ROUTINE_CALL_H
#define GPUBATCH_KERNELS_ROUTINE_CALL_H

#include "kernels/portable.h"

#define MAX_ROUTINE_INPUTS 16
#define ROUTINE_SIZES 8

struct routine_call {
    // inputs[i] points at that input's flat element input_first[i]. It holds what the rows need,
    // as far as the array has it, and perhaps more. Pointers are aligned for their element only.
    const void *inputs[MAX_ROUTINE_INPUTS];
    int64_t input_first[MAX_ROUTINE_INPUTS];
    void *output;  // row first_row; for a fold, the states, which start zeroed
    void *scratch; // aligned to 256 bytes, with any content
    int64_t first_row, rows;
    int64_t sizes[ROUTINE_SIZES]; // the routine's
    int64_t stage[2];             // the kernel launch's
};

#endif
