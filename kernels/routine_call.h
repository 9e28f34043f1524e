// A routine call describes one chunk of a routine (kernels/routine.h). The routine's CPU function
// and its GPU kernels receive the same struct. The device owns all the memory that it points to.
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
    void *output;  // where row `first_row` goes; for a fold, the sums' states, which start zeroed
    void *scratch; // working memory, aligned to 256 bytes, which starts with any content
    int64_t first_row, rows;
    int64_t sizes[ROUTINE_SIZES]; // a copy of the routine's `sizes`
    int64_t stage[2];             // on a GPU, a copy of the launch's `stage`
};

#endif
