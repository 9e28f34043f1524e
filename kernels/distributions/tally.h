// The folds of histogram and bincount: the number of elements in each bin, or their exact weight.
#ifndef GPUBATCH_KERNELS_DISTRIBUTIONS_TALLY_H
#define GPUBATCH_KERNELS_DISTRIBUTIONS_TALLY_H

#include "base/shape.h"
#include "kernels/routine.h"

// The inputs are the elements, then the weights if any, then the edges if any.
struct tally {
    // Floats, with bins + 1 edges of their type; or int32 bins, each valid or NO_CELL.
    enum dtype elements;
    int64_t bins;
    int64_t width;             // weights to an element; 0 to count
    enum dtype weights, total; // floats; the total is at least as wide
};

// `shape` is that of the elements, and is not empty.
struct routine tally_routine(struct tally tally, const struct shape *shape);

// The bins + 1 edges of equal bins, as float64. The inputs are the outer two, as float64 scalars.
struct routine equal_edges_routine(int64_t bins, bool in_float32);

#endif
