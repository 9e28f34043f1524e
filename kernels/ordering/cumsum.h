// What the two sides of cumsum_routine agree on.
#ifndef GPUBATCH_KERNELS_ORDERING_CUMSUM_H
#define GPUBATCH_KERNELS_ORDERING_CUMSUM_H

#include "kernels/routine_call.h"

// The routine's size: the elements of a row.
enum {
    CUMSUM_LENGTH
};

enum {
    CUMSUM_THREADS = 256,
    // A tile in shared memory has at most so many rows, and numbers. Its pitch is odd, so that the
    // threads that walk its rows use different banks.
    CUMSUM_TILE_ROWS = 128,
    CUMSUM_TILE = CUMSUM_TILE_ROWS * 33,
    // Integers that one warp scans.
    CUMSUM_PIECE = 2048,
};

// The index in input 0 of the call's first element.
PORTABLE int64_t cumsum_start(const struct routine_call *call) {
    return call->first_row * call->sizes[CUMSUM_LENGTH] - call->input_first[0];
}

#endif
