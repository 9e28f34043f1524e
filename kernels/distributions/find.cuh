// A thread block uses this to search a histogram for a rank.
#ifndef GPUBATCH_KERNELS_DISTRIBUTIONS_FIND_CUH
#define GPUBATCH_KERNELS_DISTRIBUTIONS_FIND_CUH

#include "kernels/distributions/digit.h"

// Finds the value that holds a rank. All threads of a block of whole warps call it and get the
// answer, which is zeros if the histogram has too few elements. Each sums a run of values, and the
// one whose run has the rank walks it.
template <class Count>
PORTABLE found find_rank(const Count *histogram, int32_t values, Count rank) {
    __shared__ Count warp_totals[WARP_SIZE];
    __shared__ found answer;
    int32_t thread = (int32_t)threadIdx.x, run = (values - 1) / (int32_t)blockDim.x + 1;
    int32_t first = thread * run, end = first + run < values ? first + run : values;
    Count own = 0;
    for (int32_t value = first; value < end; value++)
        own += histogram[value];
    Count through = own;
    for (int distance = 1; distance < WARP_SIZE; distance *= 2) {
        Count below = __shfl_up_sync(ALL_LANES, through, distance);
        through += thread % WARP_SIZE >= distance ? below : 0;
    }
    if (thread % WARP_SIZE == WARP_SIZE - 1)
        warp_totals[thread / WARP_SIZE] = through;
    if (thread == 0)
        answer = found{0, 0};
    __syncthreads();
    for (int warp = 0; warp < thread / WARP_SIZE; warp++)
        through += warp_totals[warp];
    if (through - own <= rank && rank < through) {
        for (rank -= through - own; rank >= histogram[first]; first++)
            rank -= histogram[first];
        answer = found{first, (int64_t)rank};
    }
    __syncthreads();
    found result = answer;
    __syncthreads();
    return result;
}

#endif
