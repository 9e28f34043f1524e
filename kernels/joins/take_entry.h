// This header locates the entry that a pick (kernels/joins/take.h) copies, on host and device.
#ifndef GPUBATCH_KERNELS_JOINS_TAKE_ENTRY_H
#define GPUBATCH_KERNELS_JOINS_TAKE_ENTRY_H

#include "kernels/routine_call.h"

// These index the routine's `sizes`.
enum {
    TAKE_LENGTH,
    TAKE_INNER,
    TAKE_PICKS,
    TAKE_ROW_PICKS, // the picks in one row of the routine: 1, or all
};

// Returns the index in input 0 of the first of the entry's `inner` elements.
PORTABLE int64_t entry_start(const struct routine_call *call, int64_t outer, int64_t pick) {
    int64_t length = call->sizes[TAKE_LENGTH];
    int64_t index = ((const int64_t *)call->inputs[1])[pick - call->input_first[1]];
    index += index < 0 ? length : 0;
    index = (uint64_t)index < (uint64_t)length ? index : 0;
    return (outer * length + index) * call->sizes[TAKE_INNER] - call->input_first[0];
}

#endif
