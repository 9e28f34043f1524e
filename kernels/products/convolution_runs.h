// These functions cut a call of a convolution (kernels/products/convolution.h) into runs, on host
// and device. A run is the call's results in one line, over one block of taps.
#ifndef GPUBATCH_KERNELS_PRODUCTS_CONVOLUTION_RUNS_H
#define GPUBATCH_KERNELS_PRODUCTS_CONVOLUTION_RUNS_H

#include "kernels/products/terms.h"

// These index the routine's `sizes`. Its rows are the lines; or, if there is one line, that line's
// results.
enum {
    CONVOLUTION_LINES,
    CONVOLUTION_LENGTH,
    CONVOLUTION_TAPS,
    CONVOLUTION_RESULTS,
    CONVOLUTION_SHIFT,
};

// Result i takes tap t with the line's sample at position + i + t, where there is one.
struct run {
    int64_t line_start; // the line's index in input 0, which may not hold the line's start
    int64_t length, position;
    int64_t first_tap;
    int taps;
    int64_t results, result_start, result_step;
};

PORTABLE int64_t results_of_runs(const int64_t sizes[], int64_t rows) {
    return sizes[CONVOLUTION_LINES] == 1 ? rows : sizes[CONVOLUTION_RESULTS];
}

PORTABLE int64_t count_runs(const int64_t sizes[], int64_t rows) {
    return count_blocks(sizes[CONVOLUTION_TAPS]) * (sizes[CONVOLUTION_LINES] == 1 ? 1 : rows);
}

PORTABLE struct run run_of(const struct routine_call *call, int64_t index) {
    const int64_t *sizes = call->sizes;
    bool one_line = sizes[CONVOLUTION_LINES] == 1;
    int64_t blocks = count_blocks(sizes[CONVOLUTION_TAPS]);
    int64_t line = blocks == 1 ? index : index / blocks, block = index - line * blocks;
    struct run run;
    run.length = sizes[CONVOLUTION_LENGTH];
    run.line_start = (one_line ? 0 : (call->first_row + line) * run.length) - call->input_first[0];
    run.first_tap = block * BLOCK_TERMS;
    run.taps = terms_in_block(sizes[CONVOLUTION_TAPS], block);
    run.position = sizes[CONVOLUTION_SHIFT] + run.first_tap + (one_line ? call->first_row : 0);
    run.results = results_of_runs(sizes, call->rows);
    run.result_step = blocks;
    run.result_start = line * run.results * blocks + block;
    return run;
}

#endif
