// This header has the sizes that the host and the kernels of ordering_cumsum_routine agree on.
#ifndef GPUBATCH_KERNELS_ORDERING_CUMSUM_H
#define GPUBATCH_KERNELS_ORDERING_CUMSUM_H

#include "kernels/routine_call.h"

// The routine's one size is the number of elements in a row.
enum {
    CUMSUM_LENGTH
};

enum {
    CUMSUM_THREADS = 256,
    // A tile in shared memory has at most so many rows, and numbers. Its pitch is odd, so that the
    // threads that walk its rows use different banks.
    CUMSUM_TILE_ROWS = 128,
    CUMSUM_TILE = CUMSUM_TILE_ROWS * 33,
    // One warp scans a piece of this many integers.
    CUMSUM_PIECE = 2048,
};

// Returns the index in input 0 of the call's first element.
PORTABLE int64_t cumsum_start(const struct routine_call *call) {
    return call->first_row * call->sizes[CUMSUM_LENGTH] - call->input_first[0];
}

#endif
