// This kernel joins strands for kernels/distributions/columns.c, which defines ELEMENT.
#include "kernels/distributions/strands.h"

// Each thread copies one element of the result. A block's reads of each strand are adjacent.
extern "C" __global__ void join_strands(const __grid_constant__ routine_call call) {
    int64_t index = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    int64_t row = index / call.sizes[STRANDS_TOTAL];
    if (row >= call.rows)
        return;
    uint32_t column = (uint32_t)(index - row * call.sizes[STRANDS_TOTAL]);
    uint32_t width = (uint32_t)call.sizes[STRANDS_WIDTH];
    const char *from = strand_row(&call, column / width, row, sizeof(ELEMENT));
    ((ELEMENT *)call.output)[index] = ((const ELEMENT *)from)[column % width];
}
