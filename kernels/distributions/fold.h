// These functions set up the folds of this folder on the host.
#ifndef GPUBATCH_KERNELS_DISTRIBUTIONS_FOLD_H
#define GPUBATCH_KERNELS_DISTRIBUTIONS_FOLD_H

#include "base/shape.h"
#include "kernels/routine.h"

// Returns a fold over an array that is not empty, without its type and sizes. Input 0 is the array.
struct routine fold_over(const struct shape *shape, enum dtype operand, struct accumulator sums);
// Returns a launch whose threads stride over the elements, with a cache (cache.cuh) in each block.
struct routine_kernel fold_kernel(const char *name, int64_t elements);

#endif
