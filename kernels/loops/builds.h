// This header declares what the *_simd.c files of this folder export to kernels/loops.c, once per
// instruction set.
//
// The files of this folder:
//   integer_simd.c, float_simd.c, complex_simd.c  the scalar functions, from scalar_template.h
//   cast_simd.c                                   the casts, from cast_template.h
//   generate_simd.c                               the generators
//   each_integer.h                                includes a template for each integer type
#ifndef GPUBATCH_KERNELS_LOOPS_BUILDS_H
#define GPUBATCH_KERNELS_LOOPS_BUILDS_H

#include <stdlib.h>

#include "kernels/loops.h"
#include "kernels/simd.h"

typedef void typed_scalar_loop(enum scalar_op op, void *result, const void *const operands[],
                               size_t count);
typedef void any_scalar_loop(enum scalar_op op, enum dtype operand, void *result,
                             const void *const operands[], size_t count);
typedef void any_cast_loop(enum dtype from, enum dtype to, void *result, const void *operand,
                           size_t count);
// A generator's loop writes whole groups of four elements.
typedef void any_generate_loop(const struct generator *generator, enum dtype dtype, void *result,
                               int64_t first_group, size_t groups);

SIMD_DECLARE(any_scalar_loop, integer_loop); // it serves booleans too
SIMD_DECLARE(any_scalar_loop, float_loop);
SIMD_DECLARE(any_scalar_loop, complex_loop);
SIMD_DECLARE(any_cast_loop, cast_loop);
SIMD_DECLARE(any_generate_loop, generate_loop);

#endif
