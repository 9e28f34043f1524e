// This kernel transforms rows that fit shared memory, and reads and writes each of them once.
// fourier.c defines FOURIER_WIDTH, LENGTH, BLOCK_ROWS and THREADS. A stage works in place: every
// thread holds its butterflies in registers until all have read theirs.
#include "kernels/fourier/slot.cuh"

constexpr int BLOCK_POINTS = BLOCK_ROWS * LENGTH;

// A gap after every 128 bytes spreads the strided writes of the first stages over the banks.
constexpr unsigned SLOTS_PER_GAP = 128 / sizeof(slot);

PORTABLE point &tile_point(slot *tile, unsigned index) {
    return tile[index + index / SLOTS_PER_GAP].value;
}

template <int SPAN> PORTABLE void run_stages(slot *tile, const part *twiddles) {
    if constexpr (SPAN < LENGTH) {
        constexpr int RADIX = NEXT_RADIX(LENGTH / SPAN), PER_ROW = LENGTH / RADIX;
        constexpr int BUTTERFLIES = BLOCK_ROWS * PER_ROW;
        constexpr int PER_THREAD = (BUTTERFLIES + THREADS - 1) / THREADS;
        point v[PER_THREAD][MAX_RADIX];
        UNROLL
        for (int i = 0; i < PER_THREAD; i++) {
            unsigned j = threadIdx.x + i * THREADS;
            if (j >= BUTTERFLIES)
                continue;
            UNROLL
            for (int t = 0; t < RADIX; t++)
                v[i][t] = tile_point(tile, j / PER_ROW * LENGTH + j % PER_ROW + t * PER_ROW);
            butterfly(RADIX, v[i], twiddles, LENGTH, SPAN, j % SPAN);
        }
        __syncthreads();
        UNROLL
        for (int i = 0; i < PER_THREAD; i++) {
            unsigned j = threadIdx.x + i * THREADS, phase = j % SPAN;
            if (j >= BUTTERFLIES)
                continue;
            UNROLL
            for (int t = 0; t < RADIX; t++)
                tile_point(tile, (j - phase) * RADIX + phase + t * SPAN) = v[i][t];
        }
        __syncthreads();
        run_stages<SPAN * RADIX>(tile, twiddles);
    }
}

extern "C" __global__ void __launch_bounds__(THREADS) transform_rows(const routine_call call) {
    __shared__ slot tile[BLOCK_POINTS + BLOCK_POINTS / SLOTS_PER_GAP];
    int64_t first_row = (int64_t)blockIdx.x * BLOCK_ROWS;
    for (unsigned i = threadIdx.x; i < BLOCK_POINTS; i += THREADS) {
        int64_t row = first_row + i / LENGTH;
        tile_point(tile, i) =
            row < call.rows ? load_point(&call, row, i % LENGTH) : make_point(0, 0);
    }
    __syncthreads();
    run_stages<1>(tile, (const part *)call.inputs[FOURIER_TWIDDLES]);
    for (unsigned i = threadIdx.x; i < BLOCK_POINTS; i += THREADS) {
        int64_t row = first_row + i / LENGTH;
        unsigned k = i % LENGTH;
        if (row < call.rows && k < stored_points(&call))
            store_point(&call, row, k, tile_point(tile, i),
                        tile_point(tile, i - k + (unsigned)opposite_of(&call, k)));
    }
}
