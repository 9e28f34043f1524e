// This header defines the real elementary functions, with the same bits on the host and the device.
// Each comes as name_f32 and name_f64:
//
//   T exp(T), expm1(T), log(T), log2(T), log10(T), log1p(T), sin(T), cos(T), tanh(T), erf(T)
//   T arctan2(T y, T x), hypot(T x, T y), power(T x, T y)
//   T exp_common(T), sin_common(T), cos_common(T)  right wherever the next three are false
//   bool exp_is_rare(T), sin_is_rare(T), cos_is_rare(T)
//   T log_positive(T)                    log of a positive, normal, finite number
//   void sincos_turns(T u, T *sine, T *cosine)     of the angle 2 pi u, for u in [0, 1)
//
// They are within 2 ULP (docs/accuracy.md), with C99's special cases; a NaN result may have any
// bits. The compiler must not contract a * b + c. All but sin and cos vectorise in a plain loop.
//
// Users rely on results never changing, so no edit may alter a rounding.
//
// In kernels/elementary/:
//   instance.h                   compiles the families below for one type, and has their helpers
//   exponential.h, logarithm.h   exp and expm1; the logarithms
//   trigonometric.h, polar.h     sin and cos; arctan2 and hypot
//   power.h, sigmoid.h           power; tanh and erf
//   constants.h, polynomials.h   the numbers that tools/fit_polynomials.py writes
#ifndef GPUBATCH_KERNELS_ELEMENTARY_H
#define GPUBATCH_KERNELS_ELEMENTARY_H

#include "kernels/elementary/constants.h"
#include "kernels/elementary/polynomials.h"
#include "kernels/portable.h"

// float64 comes first because the float32 power and the reduction of huge angles build on it.
#define ELEMENTARY_WIDTH 64
#include "kernels/elementary/instance.h"
#undef ELEMENTARY_WIDTH

#define ELEMENTARY_WIDTH 32
#include "kernels/elementary/instance.h"
#undef ELEMENTARY_WIDTH

#endif
