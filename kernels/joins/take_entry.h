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

// Returns the entry that an index picks. One that is out of range picks entry 0.
PORTABLE int64_t picked_entry(int64_t index, int64_t length) {
    index += index < 0 ? length : 0;
    return (uint64_t)index < (uint64_t)length ? index : 0;
}

// Returns the index in input 0 of the first of the entry's `inner` elements.
PORTABLE int64_t entry_start(const struct routine_call *call, int64_t outer, int64_t pick) {
    int64_t length = call->sizes[TAKE_LENGTH];
    int64_t index = ((const int64_t *)call->inputs[1])[pick - call->input_first[1]];
    return (outer * length + picked_entry(index, length)) * call->sizes[TAKE_INNER] -
           call->input_first[0];
}

#endif
