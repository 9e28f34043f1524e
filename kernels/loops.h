// These functions run the scalar functions, casts and generators over arrays, as SIMD loops for the
// CPU path. The widest instruction set that the processor has is chosen at the first call; all give
// the same bits. The loops are in kernels/loops/, which builds.h there maps.
#ifndef GPUBATCH_KERNELS_LOOPS_H
#define GPUBATCH_KERNELS_LOOPS_H

#include <stddef.h>
#include <stdint.h>

#include "base/dtype.h"
#include "kernels/scalar_ops.h"
#include "kernels/simd.h"

// Arrays hold `count` elements, are aligned for their type, and `result` overlaps no operand.
// The types are ones that scalar_op_accepts, scalar_cast_exists or enum generator_kind allow.
void loop_scalar(enum scalar_op op, enum dtype operand, void *result, const void *const operands[],
                 size_t count);
void loop_cast(enum dtype from, enum dtype to, void *result, const void *operand, size_t count);
// Writes the generator's elements `first` to `first + count - 1`.
void loop_generate(const struct generator *generator, enum dtype dtype, void *result, int64_t first,
                   size_t count);

// These run the same three loops in a given instruction set, which the processor must have.
void loop_scalar_at(enum simd_level level, enum scalar_op op, enum dtype operand, void *result,
                    const void *const operands[], size_t count);
void loop_cast_at(enum simd_level level, enum dtype from, enum dtype to, void *result,
                  const void *operand, size_t count);
void loop_generate_at(enum simd_level level, const struct generator *generator, enum dtype dtype,
                      void *result, int64_t first, size_t count);

#endif
