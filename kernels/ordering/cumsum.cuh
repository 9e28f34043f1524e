// These kernels make running sums for kernels/ordering/cumsum.c. It defines NUMBER, the PARTS of an
// element, SETTLE, which makes a NaN canonical, and KEEPS_ALL, which says that CUMSUM_EVERY is 1.
// It chooses the kernels by defining IN_COLUMNS, IN_PIECES, or a narrow STEP_WIDTH.
//
// A grid may have room for one run more than the call has.
#include "kernels/ordering/cumsum_runs.h"
#include "kernels/scalar.h"

PORTABLE int64_t steps_per_kept(const routine_call &call) {
    return KEEPS_ALL ? 1 : call.sizes[CUMSUM_EVERY];
}

// Returns the sum with which a column of a run starts. Adding to -0.0 changes nothing, not even a
// zero's sign.
PORTABLE NUMBER first_sum(const routine_call &call, const cumsum_runs &runs, int64_t index,
                          int64_t column) {
    int64_t carry = cumsum_carry_at(&call, &runs, index);
    return carry < 0 ? -(NUMBER)0 : ((const NUMBER *)call.inputs[1])[carry + column];
}

#if defined(IN_COLUMNS)

// A thread has this many loads in flight before it adds them in order.
#define BATCH 16

// A thread walks one column of one run, and its neighbours walk the neighbouring columns.
extern "C" __global__ void __launch_bounds__(CUMSUM_THREADS) scan_columns(const routine_call call) {
    cumsum_runs runs = cumsum_runs_of(&call, PARTS);
    int64_t thread = (int64_t)blockIdx.x * CUMSUM_THREADS + threadIdx.x;
    int64_t width = call.sizes[CUMSUM_WIDTH], index = thread / width, column = thread % width;
    if (index >= runs.count)
        return;
    cumsum_run run = cumsum_run_at(&call, &runs, index);
    const NUMBER *input = (const NUMBER *)call.inputs[0] + run.input + column;
    int64_t every = steps_per_kept(call), steps = run.kept * every;
    int64_t to = run.output * width + column, until_kept = every;
    NUMBER sum = first_sum(call, runs, index, column);
    for (int64_t done = 0; done < steps; done += BATCH) {
        NUMBER loaded[BATCH];
        UNROLL
        for (int i = 0; i < BATCH; i++)
            loaded[i] = done + i < steps ? input[(done + i) * width] : 0;
        UNROLL
        for (int i = 0; i < BATCH; i++) {
            sum += loaded[i];
            if (done + i >= steps || (!KEEPS_ALL && --until_kept > 0))
                continue;
            if (to >= 0)
                ((NUMBER *)call.output)[to] = SETTLE(sum);
            to += width;
            until_kept = every;
        }
    }
}

#elif defined(IN_PIECES)

// Integer addition may be regrouped, so warps scan the stage[0] pieces of a run side by side. Such
// a run keeps either all of its sums or only the last.

PORTABLE int64_t own_warp() {
    return (int64_t)blockIdx.x * (CUMSUM_THREADS / WARP_SIZE) + threadIdx.x / WARP_SIZE;
}

// Returns the total in lane 0.
PORTABLE uint64_t sum_in_warp(const uint64_t *input, int64_t count) {
    uint64_t sum = 0;
    for (int64_t i = threadIdx.x % WARP_SIZE; i < count; i += WARP_SIZE)
        sum += input[i];
    for (int distance = WARP_SIZE / 2; distance > 0; distance /= 2)
        sum += __shfl_down_sync(ALL_LANES, sum, distance);
    return sum;
}

// Writes the running sums, starting from `carry`, at output[to] and on, but drops those whose index
// is below 0. The output may be the input.
PORTABLE void scan_in_warp(const uint64_t *input, int64_t count, uint64_t carry, uint64_t *output,
                           int64_t to) {
    int lane = threadIdx.x % WARP_SIZE;
    for (int64_t first = 0; first < count; first += WARP_SIZE) {
        uint64_t sum = first + lane < count ? input[first + lane] : 0;
        UNROLL
        for (int distance = 1; distance < WARP_SIZE; distance *= 2) {
            uint64_t lower = __shfl_up_sync(ALL_LANES, sum, distance);
            sum += lane >= distance ? lower : 0;
        }
        if (first + lane < count && to + first + lane >= 0)
            output[to + first + lane] = carry + sum;
        carry += __shfl_sync(ALL_LANES, sum, WARP_SIZE - 1);
    }
}

struct piece {
    cumsum_run run;
    int64_t offset, count; // steps of the run; the count is 0 or less past the call's end
};

PORTABLE piece own_piece(const routine_call &call, const cumsum_runs &runs) {
    cumsum_run run = cumsum_run_at(&call, &runs, own_warp() / call.stage[0]);
    int64_t offset = own_warp() % call.stage[0] * CUMSUM_PIECE;
    int64_t left = run.kept * steps_per_kept(call) - offset;
    return {run, offset, left < CUMSUM_PIECE ? left : (int64_t)CUMSUM_PIECE};
}

extern "C" __global__ void sum_pieces(const routine_call call) {
    cumsum_runs runs = cumsum_runs_of(&call, PARTS);
    if (own_warp() >= runs.count * call.stage[0])
        return;
    piece own = own_piece(call, runs);
    uint64_t sum =
        sum_in_warp((const uint64_t *)call.inputs[0] + own.run.input + own.offset, own.count);
    if (threadIdx.x % WARP_SIZE == 0)
        ((uint64_t *)call.scratch)[own_warp()] = sum;
}

extern "C" __global__ void scan_sums(const routine_call call) {
    if (own_warp() >= cumsum_runs_of(&call, PARTS).count)
        return;
    uint64_t *sums = (uint64_t *)call.scratch + own_warp() * call.stage[0];
    scan_in_warp(sums, call.stage[0], 0, sums, 0);
}

extern "C" __global__ void scan_pieces(const routine_call call) {
    cumsum_runs runs = cumsum_runs_of(&call, PARTS);
    bool is_last = own_warp() % call.stage[0] == call.stage[0] - 1;
    if (own_warp() >= runs.count * call.stage[0] || (!KEEPS_ALL && !is_last))
        return;
    piece own = own_piece(call, runs);
    const uint64_t *input = (const uint64_t *)call.inputs[0] + own.run.input + own.offset;
    uint64_t carry = first_sum(call, runs, own_warp() / call.stage[0], 0) +
                     (own.offset ? ((const uint64_t *)call.scratch)[own_warp() - 1] : 0);
#if KEEPS_ALL
    scan_in_warp(input, own.count, carry, (uint64_t *)call.output, own.run.output + own.offset);
#else
    uint64_t sum = sum_in_warp(input, own.count);
    if (threadIdx.x % WARP_SIZE == 0)
        ((uint64_t *)call.output)[own.run.output] = carry + sum;
#endif
}

#else

// A thread adds up each column of each run. All threads move the numbers, in tiles of stage[0] runs
// by stage[1] numbers, so that neighbouring threads read and write neighbouring memory.
extern "C" __global__ void __launch_bounds__(CUMSUM_THREADS) scan_tiles(const routine_call call) {
    __shared__ NUMBER tile[CUMSUM_TILE];
    cumsum_runs runs = cumsum_runs_of(&call, PARTS);
    int64_t first = (int64_t)blockIdx.x * call.stage[0];
    if (first >= runs.count)
        return;
    int count = (int)(runs.count - first < call.stage[0] ? runs.count - first : call.stage[0]);
    int pitch = (int)call.stage[1] | 1;
    int64_t every = steps_per_kept(call);
    // Only the call's last run can be short, so none of the tile's is longer than its first.
    int64_t length = cumsum_run_at(&call, &runs, first).kept * every * STEP_WIDTH;
    bool adds = (int)threadIdx.x < count * STEP_WIDTH;
    NUMBER sum =
        adds ? first_sum(call, runs, first + threadIdx.x / STEP_WIDTH, threadIdx.x % STEP_WIDTH)
             : 0;
    for (int64_t done = 0; done < length; done += call.stage[1]) {
        int numbers = (int)(length - done < call.stage[1] ? length - done : call.stage[1]);
        for (int i = threadIdx.x; i < count * numbers; i += CUMSUM_THREADS) {
            cumsum_run run = cumsum_run_at(&call, &runs, first + i / numbers);
            int64_t at = done + i % numbers;
            tile[i / numbers * pitch + i % numbers] =
                at < run.kept * every * STEP_WIDTH
                    ? ((const NUMBER *)call.inputs[0])[run.input + at]
                    : 0;
        }
        __syncthreads();
        if (adds) {
            NUMBER *column = tile + threadIdx.x / STEP_WIDTH * pitch + threadIdx.x % STEP_WIDTH;
#pragma unroll 16
            for (int i = 0; i < numbers / STEP_WIDTH; i++)
                column[i * STEP_WIDTH] = sum += column[i * STEP_WIDTH];
        }
        __syncthreads();
        for (int i = threadIdx.x; i < count * numbers; i += CUMSUM_THREADS) {
            cumsum_run run = cumsum_run_at(&call, &runs, first + i / numbers);
            int64_t at = done + i % numbers, step = at / STEP_WIDTH, kept = step / every;
            if (step + 1 == (kept + 1) * every && kept < run.kept && run.output + kept >= 0)
                ((NUMBER *)call.output)[(run.output + kept) * STEP_WIDTH + at % STEP_WIDTH] =
                    SETTLE(tile[i / numbers * pitch + i % numbers]);
        }
        __syncthreads();
    }
}

#endif
