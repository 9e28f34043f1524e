// This kernel writes the edges of equal bins for tally_edges_routine
// (kernels/distributions/tally.c).
#include "kernels/distributions/bins.h"

extern "C" __global__ void make_edges(const routine_call call) {
    int64_t row = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (row < call.rows)
        store_equal_edge(&call, row);
}
