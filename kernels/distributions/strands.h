// These functions locate the inputs of strands_join_routine (kernels/distributions/columns.h), on
// host and device.
#ifndef GPUBATCH_KERNELS_DISTRIBUTIONS_STRANDS_H
#define GPUBATCH_KERNELS_DISTRIBUTIONS_STRANDS_H

#include "kernels/routine_call.h"

// These index the routine's `sizes`.
enum {
    STRANDS_TOTAL,
    STRANDS_WIDTH,
    STRANDS_OFFSET,
    STRANDS_STRIDE,
};

// Returns how many elements a strand gives to each row.
PORTABLE int64_t strand_width(const int64_t sizes[], int64_t strand) {
    int64_t left = sizes[STRANDS_TOTAL] - strand * sizes[STRANDS_WIDTH];
    return left < sizes[STRANDS_WIDTH] ? left : sizes[STRANDS_WIDTH];
}

PORTABLE int64_t strand_offset(const int64_t sizes[], int64_t strand) {
    return sizes[STRANDS_OFFSET] + strand * sizes[STRANDS_STRIDE];
}

// Returns a strand's part of a row. `row` counts from the call's first.
PORTABLE const char *strand_row(const struct routine_call *call, int64_t strand, int64_t row,
                                int bytes) {
    int64_t flat = strand_offset(call->sizes, strand) +
                   (call->first_row + row) * strand_width(call->sizes, strand);
    return (const char *)call->inputs[strand] + (flat - call->input_first[strand]) * bytes;
}

#endif
