// These kernels convolve for kernels/products/convolution.c, which defines ELEMENT, SUFFIX, THREADS
// and HAS_TILES. A run has stage[0] results, or tiles.
#include "kernels/fused.cuh"
#include "kernels/products/convolution_runs.h"

typedef ELEMENT T;
#include "kernels/products/chain_template.h"
#include "kernels/products/window_template.h"

#if !HAS_TILES

extern "C" __global__ void convolve_windows(const routine_call call) {
    int64_t thread = (int64_t)blockIdx.x * THREADS + threadIdx.x, index = thread / call.stage[0];
    if (index >= count_runs(call.sizes, call.rows))
        return;
    run whole = run_of(&call, index);
    convolve_window(&call, &whole, thread - index * call.stage[0]);
}

#else

// A thread has four neighbouring results. The taps pass through shared memory in stages.
constexpr int TILE_RESULTS = 4 * THREADS, STAGE_TAPS = 512;

typedef lanes<T, 4> quad;

// Adds `count` taps, a multiple of four, to the sums. Two loads serve sixteen terms.
PORTABLE void add_by_fours(quad &sums, const T *samples, const T *taps, int count) {
    quad near = *(const quad *)samples;
    _Pragma("unroll 4") for (int tap = 0; tap < count; tap += 4) {
        quad far = *(const quad *)&samples[tap + 4], weights = *(const quad *)&taps[tap];
        UNROLL
        for (int t = 0; t < 4; t++) {
            UNROLL
            for (int i = 0; i < 4; i++)
                sums.of[i] = multiply_add(i + t < 4 ? near.of[(i + t) % 4] : far.of[(i + t) % 4],
                                          weights.of[t], sums.of[i]);
        }
        near = far;
    }
}

// Adds taps one by one. Only the samples from `low` to before `high` exist: padding would make NaN
// of an infinite tap.
PORTABLE void add_existing(quad &sums, const T *samples, const T *taps, int first, int count,
                           int low, int high) {
    for (int tap = max(first, low - 3); tap < min(count, high); tap++) {
        UNROLL
        for (int i = 0; i < 4; i++)
            if (tap + i >= low && tap + i < high)
                sums.of[i] = multiply_add(samples[tap + i], taps[tap], sums.of[i]);
    }
}

extern "C" __global__ void __launch_bounds__(THREADS) convolve_tiles(const routine_call call) {
    __shared__ quad sample_quads[(TILE_RESULTS + STAGE_TAPS) / 4], tap_quads[STAGE_TAPS / 4];
    T *samples = (T *)sample_quads, *taps = (T *)tap_quads;
    unsigned tiles = (unsigned)call.stage[0];
    run whole = run_of(&call, blockIdx.x / tiles);
    int64_t first = (int64_t)(blockIdx.x % tiles) * TILE_RESULTS;
    int live = clamp_count(whole.results - first, TILE_RESULTS), mine = 4 * threadIdx.x;
    quad sums = {};
    for (int done = 0; done < whole.taps; done += STAGE_TAPS) {
        int count = min(whole.taps - done, STAGE_TAPS);
        int64_t position = whole.position + first + done;
        // The input holds no more than the live results need.
        int low = clamp_count(-position, live + count - 1);
        int high = clamp_count(whole.length - position, live + count - 1);
        for (int i = threadIdx.x; i < TILE_RESULTS + count; i += THREADS)
            samples[i] = i >= low && i < high
                             ? ((const T *)call.inputs[0])[whole.line_start + position + i]
                             : 0;
        for (int i = threadIdx.x; i < count; i += THREADS)
            taps[i] = ((const T *)call.inputs[1])[whole.first_tap + done + i];
        __syncthreads();
        if (mine < live) {
            bool inside = mine >= low && min(mine + 4, live) + count - 1 <= high;
            int quick = inside ? count / 4 * 4 : 0;
            add_by_fours(sums, samples + mine, taps, quick);
            add_existing(sums, samples + mine, taps, quick, count, low - mine, high - mine);
        }
        __syncthreads();
    }
    T *results = (T *)call.output + whole.result_start + (first + mine) * whole.result_step;
    UNROLL
    for (int i = 0; i < 4; i++)
        sums.of[i] = settle(sums.of[i]);
    if (whole.result_step == 1) {
        store_lanes(results, sums, min(live - mine, 4));
        return;
    }
    UNROLL
    for (int i = 0; i < 4; i++)
        if (mine + i < live)
            results[i * whole.result_step] = sums.of[i];
}

#endif
