// This header locates the blocks of kernels/ordering/ordering.h, and has the sizes that host and
// device agree on.
#ifndef GPUBATCH_KERNELS_ORDERING_BLOCKS_H
#define GPUBATCH_KERNELS_ORDERING_BLOCKS_H

#include "kernels/routine_call.h"

// These index the `sizes` of sort, argtopk and pick.
enum {
    ORDER_LENGTH,  // elements in a row
    ORDER_BLOCKS,  // blocks in a row
    ORDER_LONGEST, // elements in the longest block
    ORDER_KEPT,    // results per block
    // The next four turn the type's elements into keys: see kernels/ordering/key_template.h.
    ORDER_SIGN,
    ORDER_MAGNITUDE,
    ORDER_LOWEST,
    ORDER_CEILING,
};

enum {
    ORDER_THREADS = 256,
    // A thread sorts an odd number of items, so that the threads of a warp start on different banks
    // of shared memory.
    SORT_ITEMS = 7,
    SORT_TILE = ORDER_THREADS * SORT_ITEMS,
};

struct block {
    int64_t start;  // the first element's index in call->inputs[0]
    int64_t offset; // the first element's index in its row
    int64_t length;
};

// Locates a block. `index` counts from the call's first block.
PORTABLE struct block block_at(const struct routine_call *call, int64_t index) {
    int64_t length = call->sizes[ORDER_LENGTH], blocks = call->sizes[ORDER_BLOCKS];
    int64_t row = call->first_row + index;
    struct block block = {0, 0, length};
    if (blocks > 1) {
        int64_t part = row % blocks, least = length / blocks, longer = length % blocks;
        row /= blocks;
        block.offset = part * least + (part < longer ? part : longer);
        block.length = least + (part < longer);
    }
    block.start = row * length + block.offset - call->input_first[0];
    return block;
}

// Returns the indices that a call of pick reads, from those of its first block on.
PORTABLE const int64_t *picked_indices(const struct routine_call *call) {
    return (const int64_t *)call->inputs[1] +
           (call->first_row * call->sizes[ORDER_KEPT] - call->input_first[1]);
}

#endif
