// This file compiles every family for the type that ELEMENTARY_WIDTH names. Only
// kernels/elementary.h includes this file, once per type, so neither it nor the families have
// include guards.

#if ELEMENTARY_WIDTH == 32
#define BY_TYPE(for_f32, for_f64) (for_f32)
#define TYPED(name) name##_f32
#define FLOAT float
#define WORD uint32_t
#else
#define BY_TYPE(for_f32, for_f64) (for_f64)
#define TYPED(name) name##_f64
#define FLOAT double
#define WORD uint64_t
#endif

#define FMA BY_TYPE(fmaf, fma)
#define FABS BY_TYPE(fabsf, fabs)
#define SQRT BY_TYPE(sqrtf, sqrt)
#define RINT BY_TYPE(rintf, rint)
#define COPYSIGN BY_TYPE(copysignf, copysign)
#define BITS_OF TYPED(bits_of)
#define FROM_BITS TYPED(from_bits)

#define FRACTION_WIDTH BY_TYPE(23, 52)
#define SIGN_MASK ((WORD)1 << (ELEMENTARY_WIDTH - 1))
#define EXPONENT_MASK (SIGN_MASK - ((WORD)1 << FRACTION_WIDTH))
#define SMALLEST_NORMAL BY_TYPE(0x1p-126f, 0x1p-1022)
#define INFINITE FROM_BITS(EXPONENT_MASK)
#define NOT_A_NUMBER FROM_BITS(EXPONENT_MASK | EXPONENT_MASK >> 1)

// Adding this rounds a number to an integer, which the low bits of the sum then hold in two's
// complement. Unlike a cast it is defined for every input, and AVX2 can do it in 64 bits.
#define ROUNDER BY_TYPE(0x1.8p23f, 0x1.8p52)

// A pair is the unevaluated sum high + low, for more precision than the type has.
#define PAIR TYPED(elementary_pair)
typedef struct {
    FLOAT high, low;
} PAIR;

// Returns a + b without error, if a is the larger or a multiple of b's last place.
PORTABLE PAIR TYPED(ordered_sum)(FLOAT a, FLOAT b) {
    FLOAT high = a + b;
    PAIR sum = {high, (a - high) + b};
    return sum;
}

// Returns a * b + c and its rounding error, if the sum is close enough to c for their difference to
// be exact.
PORTABLE PAIR TYPED(product_sum)(FLOAT a, FLOAT b, FLOAT c) {
    FLOAT high = FMA(a, b, c);
    PAIR sum = {high, FMA(a, b, c - high)};
    return sum;
}

PORTABLE PAIR TYPED(product_pair)(FLOAT a, FLOAT b) {
    FLOAT high = a * b;
    PAIR product = {high, FMA(a, b, -high)};
    return product;
}

// Negates the value if the top bit of `sign` is set.
PORTABLE FLOAT TYPED(flip_sign)(FLOAT value, WORD sign) {
    return FROM_BITS(BITS_OF(value) ^ (sign & SIGN_MASK));
}

// at_most and at_least pass on a NaN in `value`.
PORTABLE FLOAT TYPED(at_most)(FLOAT value, FLOAT limit) {
    return value > limit ? limit : value;
}

PORTABLE FLOAT TYPED(at_least)(FLOAT value, FLOAT limit) {
    return value < limit ? limit : value;
}

#include "kernels/elementary/exponential.h"
#include "kernels/elementary/logarithm.h"
#include "kernels/elementary/polar.h"
#include "kernels/elementary/trigonometric.h"

// The families below build on those above.
#include "kernels/elementary/power.h"
#include "kernels/elementary/sigmoid.h"

#undef BY_TYPE
#undef TYPED
#undef FLOAT
#undef WORD
#undef FMA
#undef FABS
#undef SQRT
#undef RINT
#undef COPYSIGN
#undef BITS_OF
#undef FROM_BITS
#undef FRACTION_WIDTH
#undef SIGN_MASK
#undef EXPONENT_MASK
#undef SMALLEST_NORMAL
#undef INFINITE
#undef NOT_A_NUMBER
#undef ROUNDER
#undef PAIR
