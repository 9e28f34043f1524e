// This header defines the functions of kernels/scalar_ops.def on booleans, integers and real
// floats, and the casts between those types: add_i32, sqrt_f64, cast_f32_u8. They follow NumPy 2
// except where a comment says otherwise, are defined for every operand, and give the same bits on
// the CPU and the GPU, apart from the bits of a computed NaN. Complex types are in
// kernels/scalar_complex.h.
//
// In kernels/scalar/:
//   boolean.h, integer.h, float.h  the functions of each kind of type
//   *_template.h                   their bodies, which are included once for each type
//   storage.h, bytes.h             float16 and bfloat16; byte order
//   complex_*.h                    the parts of kernels/scalar_complex.h
#ifndef GPUBATCH_KERNELS_SCALAR_H
#define GPUBATCH_KERNELS_SCALAR_H

#include "kernels/elementary.h"
#include "kernels/portable.h"
#include "kernels/scalar/boolean.h"
#include "kernels/scalar/float.h"
#include "kernels/scalar/integer.h"
#include "kernels/scalar/storage.h"

#endif
