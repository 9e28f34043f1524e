// This routine transposes an array while streaming it by columns. A routine's input is one span of
// elements, so a block of columns takes an input for each row of the array, and a tree of these
// routines joins them.
#ifndef GPUBATCH_KERNELS_DISTRIBUTIONS_COLUMNS_H
#define GPUBATCH_KERNELS_DISTRIBUTIONS_COLUMNS_H

#include "kernels/routine.h"

// Each input is a strand: an array (rows, width) that starts at its flat element
// offset + stride * the input's number. The result has them side by side, and `total` columns; the
// last strand is narrower if fewer are left.
struct strands {
    int64_t rows, total, width, offset, stride;
};

struct routine strands_join_routine(struct strands strands, enum dtype dtype);

#endif
