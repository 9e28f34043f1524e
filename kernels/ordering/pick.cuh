// This kernel copies elements for ordering_pick_routine, which defines WORD. Each thread writes one
// result.
#include "kernels/ordering/blocks.h"

extern "C" __global__ void pick(const routine_call call) {
    int64_t result = (int64_t)blockIdx.x * ORDER_THREADS + threadIdx.x, k = call.sizes[ORDER_KEPT];
    if (result >= call.rows * k)
        return;
    block block = block_at(&call, result / k);
    ((WORD *)call.output)[result] =
        ((const WORD *)call.inputs[0])[block.start - block.offset + picked_indices(&call)[result]];
}
