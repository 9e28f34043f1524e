// These kernels reduce within rows for kernels/reduce/rows.c, which defines RULE, IS_SHORT,
// ROOM_WORDS, WIDE, the partial results OWN and SUMS, and their sizes. A short cell is one thread's
// work. A long one has its states in scratch, which any number of threads add to.
#include "kernels/reduce/row_cells.h"

PORTABLE int64_t thread_number() {
    return (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
}

PORTABLE int64_t count_cells(const routine_call &call) {
    return call.rows * call.sizes[ROW_INNER];
}

PORTABLE uint64_t *states_of_cell(const routine_call &call, int64_t cell) {
    return (uint64_t *)call.scratch + (IS_SHORT ? 0 : cell * (OWN_WORDS + SUM_WORDS));
}

extern "C" __global__ void finish(const routine_call call) {
#if ROOM_WORDS > MAX_STACK_WORDS
    uint64_t *room = states_of_cell(call, count_cells(call)) + thread_number() * ROOM_WORDS;
#else
    uint64_t room[ROOM_WORDS];
#endif
    int64_t threads = (int64_t)gridDim.x * blockDim.x;
    for (int64_t cell = thread_number(); cell < count_cells(call); cell += threads) {
#if IS_SHORT
        reduce_short_cell(&call, cell, RULE, room);
#else
        finish_long_cell(&call, cell, RULE, states_of_cell(call, cell),
                         states_of_cell(call, cell) + OWN_WORDS, room);
#endif
    }
}

#if !IS_SHORT

#include "kernels/fused.cuh"
#include "kernels/reduce/partial.cuh"

extern "C" __global__ void clear_states(const routine_call call) {
    if (thread_number() < count_cells(call) * (OWN_WORDS + SUM_WORDS))
        ((uint64_t *)call.scratch)[thread_number()] = 0;
}

// A group of stage[0] threads takes a segment of stage[1] elements of one cell.
extern "C" __global__ void accumulate(const routine_call call) {
    int64_t lanes = call.stage[0], lane = thread_number() % lanes, group = thread_number() / lanes;
    int64_t cell = group % count_cells(call), first = group / count_cells(call) * call.stage[1];
    int64_t reduced = call.sizes[ROW_REDUCED], start = cell_start(&call, cell);
    if (first >= reduced)
        return;
    uint64_t *state = states_of_cell(call, cell);
    OWN own = {};
    SUMS sums = {};
    for (int64_t i = first + lane; i < first + call.stage[1] && i < reduced; i += lanes) {
        uint64_t bits = widened_at(call.inputs[0], start + i * call.sizes[ROW_INNER], RULE);
        own.add(state, constant_from<WIDE>(bits, 0), i);
        if (SUM_WORDS)
            sums.add(state + OWN_WORDS, constant_from<WIDE>(bits, 0), i);
    }
    if (lanes > 1) {
        own.gather(state);
        if (SUM_WORDS)
            sums.gather(state + OWN_WORDS);
    }
    if (lane == 0) {
        own.flush(state);
        if (SUM_WORDS)
            sums.flush(state + OWN_WORDS);
    }
}

#endif
