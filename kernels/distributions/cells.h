// This header has what the folds of this folder share on host and device. Each fold sends an
// element to one cell of its sum states, or to none.
#ifndef GPUBATCH_KERNELS_DISTRIBUTIONS_CELLS_H
#define GPUBATCH_KERNELS_DISTRIBUTIONS_CELLS_H

#include "kernels/reduce/exact.h"
#include "kernels/routine_call.h"

enum {
    NO_CELL = -1,
    // Even with the widest states, MAX_CELLS cells have fewer than 2^32 words.
    MAX_CELLS = 1 << 25,
    FOLD_THREADS = 512,
};

// Returns the index of the lowest limb of a cell that holds a count.
PORTABLE int64_t count_word(int32_t cell) {
    return (int64_t)cell * layout_of_sum(WIDE_SIGNED, 1, false).words + 1;
}

// Returns the call's first element of an input that has `row` elements of `bytes` bytes to a row.
PORTABLE const void *first_element(const struct routine_call *call, int input, int64_t row,
                                   int bytes) {
    return (const char *)call->inputs[input] +
           (call->first_row * row - call->input_first[input]) * bytes;
}

#endif
