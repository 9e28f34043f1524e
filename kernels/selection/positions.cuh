// This kernel writes positions for kernels/selection/positions.c, which defines RANK. A thread
// writes one position.
#include "kernels/routine_call.h"

extern "C" __global__ void positions(const routine_call call) {
    int64_t row = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= call.rows)
        return;
    int64_t *position = (int64_t *)call.output + row * RANK, rest = call.first_row + row;
    UNROLL
    for (int axis = RANK - 1; axis > 0; axis--) {
        position[axis] = rest % call.sizes[axis];
        rest /= call.sizes[axis];
    }
    position[0] = rest;
}
