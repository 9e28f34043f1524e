// The scalar functions as SIMD loops, for the CPU path. The widest instruction set that the
// processor has is chosen at the first call; all give the same bits.
#ifndef GPUBATCH_KERNELS_LOOPS_H
#define GPUBATCH_KERNELS_LOOPS_H

#include <stddef.h>
#include <stdint.h>

#include "base/dtype.h"
#include "kernels/scalar_ops.h"

// Arrays hold `count` elements, are aligned for their type, and `result` overlaps no operand.
void loop_scalar(enum scalar_op op, enum dtype operand, void *result, const void *const operands[],
                 size_t count);
void loop_cast(enum dtype from, enum dtype to, void *result, const void *operand, size_t count);
// Elements `first` to `first + count - 1`.
void loop_generate(const struct generator *generator, enum dtype dtype, void *result, int64_t first,
                   size_t count);

#endif
