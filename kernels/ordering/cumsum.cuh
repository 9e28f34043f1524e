// These kernels make running sums for kernels/ordering/cumsum.c, which defines NUMBER, the PARTS of
// an element, IN_PIECES and SETTLE, which makes a NaN canonical.
#include "kernels/ordering/cumsum.h"

#if IN_PIECES

// Integer addition may be regrouped, so warps scan the stage[0] pieces of a row side by side.

PORTABLE int64_t own_warp() {
    return (int64_t)blockIdx.x * (CUMSUM_THREADS / WARP_SIZE) + threadIdx.x / WARP_SIZE;
}

// Writes the running sums, starting from `carry`. The output may be the input.
PORTABLE void scan_in_warp(const uint64_t *input, uint64_t *output, int64_t count, uint64_t carry) {
    int lane = threadIdx.x % WARP_SIZE;
    for (int64_t first = 0; first < count; first += WARP_SIZE) {
        uint64_t sum = first + lane < count ? input[first + lane] : 0;
        UNROLL
        for (int distance = 1; distance < WARP_SIZE; distance *= 2) {
            uint64_t lower = __shfl_up_sync(ALL_LANES, sum, distance);
            sum += lane >= distance ? lower : 0;
        }
        if (first + lane < count)
            output[first + lane] = carry + sum;
        carry += __shfl_sync(ALL_LANES, sum, WARP_SIZE - 1);
    }
}

struct piece {
    int64_t start, count;
    bool starts_row;
};

PORTABLE piece own_piece(const routine_call &call) {
    int64_t length = call.sizes[CUMSUM_LENGTH], offset = own_warp() % call.stage[0] * CUMSUM_PIECE;
    return {own_warp() / call.stage[0] * length + offset,
            length - offset < CUMSUM_PIECE ? length - offset : (int64_t)CUMSUM_PIECE, offset == 0};
}

extern "C" __global__ void sum_pieces(const routine_call call) {
    if (own_warp() >= call.rows * call.stage[0])
        return;
    piece own = own_piece(call);
    const uint64_t *input = (const uint64_t *)call.inputs[0] + cumsum_start(&call) + own.start;
    uint64_t sum = 0;
    for (int i = threadIdx.x % WARP_SIZE; i < own.count; i += WARP_SIZE)
        sum += input[i];
    for (int distance = WARP_SIZE / 2; distance > 0; distance /= 2)
        sum += __shfl_down_sync(ALL_LANES, sum, distance);
    if (threadIdx.x % WARP_SIZE == 0)
        ((uint64_t *)call.scratch)[own_warp()] = sum;
}

extern "C" __global__ void scan_sums(const routine_call call) {
    if (own_warp() >= call.rows)
        return;
    uint64_t *sums = (uint64_t *)call.scratch + own_warp() * call.stage[0];
    scan_in_warp(sums, sums, call.stage[0], 0);
}

extern "C" __global__ void scan_pieces(const routine_call call) {
    if (own_warp() >= call.rows * call.stage[0])
        return;
    piece own = own_piece(call);
    scan_in_warp((const uint64_t *)call.inputs[0] + cumsum_start(&call) + own.start,
                 (uint64_t *)call.output + own.start, own.count,
                 own.starts_row ? 0 : ((const uint64_t *)call.scratch)[own_warp() - 1]);
}

#else

#include "kernels/scalar.h"

// A thread adds up each row, or each part of a complex one. All threads move the numbers, in tiles
// of stage[0] rows by stage[1] columns, so that memory is read and written in runs.
extern "C" __global__ void __launch_bounds__(CUMSUM_THREADS) scan_rows(const routine_call call) {
    __shared__ NUMBER tile[CUMSUM_TILE];
    int64_t length = call.sizes[CUMSUM_LENGTH] * PARTS, first_row = blockIdx.x * call.stage[0];
    int rows = (int)(call.rows - first_row < call.stage[0] ? call.rows - first_row : call.stage[0]);
    int pitch = (int)call.stage[1] | 1;
    const NUMBER *input =
        (const NUMBER *)call.inputs[0] + cumsum_start(&call) * PARTS + first_row * length;
    NUMBER *output = (NUMBER *)call.output + first_row * length;
    NUMBER sum = -(NUMBER)0; // adding to -0.0 changes nothing, not even a zero's sign
    for (int64_t done = 0; done < length; done += call.stage[1]) {
        int columns = (int)(length - done < call.stage[1] ? length - done : call.stage[1]);
        for (int i = threadIdx.x; i < rows * columns; i += CUMSUM_THREADS)
            tile[i / columns * pitch + i % columns] =
                input[i / columns * length + done + i % columns];
        __syncthreads();
        if ((int)threadIdx.x < rows * PARTS) {
            NUMBER *row = tile + threadIdx.x / PARTS * pitch + threadIdx.x % PARTS;
#pragma unroll 16
            for (int i = 0; i < columns / PARTS; i++)
                row[i * PARTS] = sum += row[i * PARTS];
        }
        __syncthreads();
        for (int i = threadIdx.x; i < rows * columns; i += CUMSUM_THREADS)
            output[i / columns * length + done + i % columns] =
                SETTLE(tile[i / columns * pitch + i % columns]);
        __syncthreads();
    }
}

#endif
