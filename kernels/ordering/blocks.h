// Where the blocks of kernels/ordering/ordering.h lie, and what else host and device agree on.
#ifndef GPUBATCH_KERNELS_ORDERING_BLOCKS_H
#define GPUBATCH_KERNELS_ORDERING_BLOCKS_H

#include "kernels/routine_call.h"

// The sizes of sort, argtopk and pick.
enum {
    ORDER_LENGTH,  // of a row
    ORDER_BLOCKS,  // per row
    ORDER_LONGEST, // of the blocks
    ORDER_KEPT,    // results per block
    // The type's part in a key: see kernels/ordering/key_template.h.
    ORDER_SIGN,
    ORDER_MAGNITUDE,
    ORDER_LOWEST,
    ORDER_CEILING,
};

enum {
    ORDER_THREADS = 256,
    // Odd, so that the threads of a warp start on different banks of shared memory.
    SORT_ITEMS = 7,
    SORT_TILE = ORDER_THREADS * SORT_ITEMS,
};

struct block {
    int64_t start;  // in call->inputs[0]
    int64_t offset; // in its row
    int64_t length;
};

// `index` counts from the call's first block.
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

// Of pick: the indices for the call's first block, and on.
PORTABLE const int64_t *picked_indices(const struct routine_call *call) {
    return (const int64_t *)call->inputs[1] +
           (call->first_row * call->sizes[ORDER_KEPT] - call->input_first[1]);
}

#endif
