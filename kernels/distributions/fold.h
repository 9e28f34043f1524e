// The host's part of what the folds of this folder share.
#ifndef GPUBATCH_KERNELS_DISTRIBUTIONS_FOLD_H
#define GPUBATCH_KERNELS_DISTRIBUTIONS_FOLD_H

#include "base/shape.h"
#include "kernels/routine.h"

// A fold over an array that is not empty, without its type and sizes. Input 0 is the array.
struct routine fold_over(const struct shape *shape, enum dtype operand, struct accumulator sums);
// A launch whose threads stride over the elements, with a cache (cache.cuh) to each block.
struct routine_kernel fold_kernel(const char *name, int64_t elements);

#endif
