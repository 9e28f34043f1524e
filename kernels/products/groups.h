// These functions locate the groups of columns of kernels/products/shortlist.h, on host and device.
#ifndef GPUBATCH_KERNELS_PRODUCTS_GROUPS_H
#define GPUBATCH_KERNELS_PRODUCTS_GROUPS_H

#include "kernels/products/matrix_pieces.h"

// A group has as many columns as one warp computes of a tile.
#define GROUP_COLUMNS 64

// The shortlist's routines have the product's `sizes`, and one more.
enum {
    CHOSEN_GROUPS = MATRIX_B_STEP + 1
};

PORTABLE int64_t count_groups(const int64_t sizes[]) {
    return (sizes[MATRIX_COLUMNS] + GROUP_COLUMNS - 1) / GROUP_COLUMNS;
}

// Returns the larger cell, with NaN as the largest. Which NaN or zero it gives is left open, so the
// result needs settling.
PORTABLE float larger_cell(float a, float b) {
    return a > b || a != a ? a : b;
}

// Returns a row of a. `row` counts from the call's first.
PORTABLE const float *terms_of_row(const struct routine_call *call, int64_t row) {
    return (const float *)call->inputs[0] +
           ((call->first_row + row) * call->sizes[MATRIX_TERMS] - call->input_first[0]);
}

// Returns the terms of a column. Columns past the last repeat the last.
PORTABLE const float *terms_of_column(const struct routine_call *call, int64_t column) {
    int64_t last = call->sizes[MATRIX_COLUMNS] - 1;
    return (const float *)call->inputs[1] +
           ((column < last ? column : last) * call->sizes[MATRIX_TERMS] - call->input_first[1]);
}

// Returns the first column of a chosen group. `chosen` counts through all rows of the call.
PORTABLE int64_t first_chosen_column(const struct routine_call *call, int64_t chosen) {
    int64_t index = call->first_row * call->sizes[CHOSEN_GROUPS] + chosen - call->input_first[2];
    return ((const int64_t *)call->inputs[2])[index] * GROUP_COLUMNS;
}

PORTABLE float chosen_cell(const struct routine_call *call, int64_t column, float sum) {
    return column < call->sizes[MATRIX_COLUMNS]
               ? settle_f32(sum)
               : -from_bits_f32((uint32_t)infinity_bits(sizeof sum));
}

#endif
