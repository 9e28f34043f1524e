// These folds serve histogram and bincount: they count the elements in each bin, or sum their
// weights exactly.
#ifndef GPUBATCH_KERNELS_DISTRIBUTIONS_TALLY_H
#define GPUBATCH_KERNELS_DISTRIBUTIONS_TALLY_H

#include "base/shape.h"
#include "kernels/routine.h"

// A tally's inputs are the elements, then the weights if any, then the edges if any.
struct tally {
    // The elements are floats, with bins + 1 edges of their type; or int32 bins, each valid or
    // NO_CELL.
    enum dtype elements;
    int64_t bins;
    int64_t width;             // weights per element, or 0 to count elements
    enum dtype weights, total; // both are floats, and the total is at least as wide
};

// Returns the fold of a tally. `shape` is that of the elements, and is not empty.
struct routine tally_routine(struct tally tally, const struct shape *shape);

// Returns the routine that makes the bins + 1 edges of equal bins, as float64. Its inputs are the
// outer two, as float64 scalars.
struct routine tally_edges_routine(int64_t bins, bool in_float32);

#endif
