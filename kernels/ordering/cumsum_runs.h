// This header says where the runs of a cumsum routine lie, on host and device. A run is some
// consecutive steps of the input, which are added in order. Each of a step's numbers has a sum of
// its own, and a complex element is two numbers.
#ifndef GPUBATCH_KERNELS_ORDERING_CUMSUM_RUNS_H
#define GPUBATCH_KERNELS_ORDERING_CUMSUM_RUNS_H

#include "kernels/routine_call.h"

// These are the routine's sizes.
enum {
    CUMSUM_WIDTH,  // numbers in a step
    CUMSUM_STRIDE, // run r starts at the input's step r * stride + offset
    CUMSUM_OFFSET,
    CUMSUM_EVERY,        // a run keeps its sums each time that it has added this many steps
    CUMSUM_KEPT,         // steps of the result that a whole run makes
    CUMSUM_ROW_STEPS,    // steps of the result in a row of the routine: 1, or those of a run
    CUMSUM_RESTART,      // runs whose number this divides take no carry; if it is 0, all take one
    CUMSUM_CARRY_STRIDE, // steps of input 1 from one run's carry to the next one's
};

enum {
    CUMSUM_THREADS = 256,
    // A tile in shared memory has at most so many runs, and numbers. Its pitch is odd, so that the
    // threads that walk its runs use different banks.
    CUMSUM_TILE_RUNS = 128,
    CUMSUM_TILE = CUMSUM_TILE_RUNS * 33,
    // One warp scans a piece of this many integers.
    CUMSUM_PIECE = 2048,
};

// These are the runs that a call touches. The functions below number them from 0.
struct cumsum_runs {
    int64_t first, count;
    int64_t input; // the first run's first number in inputs[0]
    // The call's output is the kept steps from `skipped` up to `end`, counted from the first run's.
    int64_t skipped, end;
};

// `parts` is the number of numbers in an element.
PORTABLE struct cumsum_runs cumsum_runs_of(const struct routine_call *call, int parts) {
    const int64_t *sizes = call->sizes;
    int64_t first_step = call->first_row * sizes[CUMSUM_ROW_STEPS];
    struct cumsum_runs runs;
    runs.first = first_step / sizes[CUMSUM_KEPT];
    runs.skipped = first_step - runs.first * sizes[CUMSUM_KEPT];
    runs.end = runs.skipped + call->rows * sizes[CUMSUM_ROW_STEPS];
    runs.count = (runs.end + sizes[CUMSUM_KEPT] - 1) / sizes[CUMSUM_KEPT];
    runs.input = (runs.first * sizes[CUMSUM_STRIDE] + sizes[CUMSUM_OFFSET]) * sizes[CUMSUM_WIDTH] -
                 call->input_first[0] * parts;
    return runs;
}

struct cumsum_run {
    int64_t input;  // the run's first number in inputs[0]
    int64_t output; // the output's step for the first sums that it keeps; those below 0 are dropped
    int64_t kept;   // steps that it keeps; fewer than CUMSUM_KEPT if the call ends within it
};

PORTABLE struct cumsum_run cumsum_run_at(const struct routine_call *call,
                                         const struct cumsum_runs *runs, int64_t index) {
    int64_t kept = call->sizes[CUMSUM_KEPT], left = runs->end - index * kept;
    struct cumsum_run run;
    run.input = runs->input + index * call->sizes[CUMSUM_STRIDE] * call->sizes[CUMSUM_WIDTH];
    run.output = index * kept - runs->skipped;
    run.kept = left < kept ? left : kept;
    return run;
}

// Returns the first number in inputs[1], which is whole, of the step that a run starts from.
// Returns -1 if the run starts from nothing.
PORTABLE int64_t cumsum_carry_at(const struct routine_call *call, const struct cumsum_runs *runs,
                                 int64_t index) {
    int64_t run = runs->first + index, restart = call->sizes[CUMSUM_RESTART];
    if (restart == 1 || (restart > 1 && run % restart == 0))
        return -1;
    // A block goes on from the end of the block before it, and a stretch from that of its own group
    // in the stretch before it.
    int64_t step = (restart ? run : run + 1) * call->sizes[CUMSUM_CARRY_STRIDE] - 1;
    return step * call->sizes[CUMSUM_WIDTH];
}

#endif
