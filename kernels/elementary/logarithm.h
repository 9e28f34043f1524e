// This file defines the logarithms, and instance.h compiles it once per type. All write x = 2^k (1
// + f) with 1 + f between sqrt(1/2) and sqrt(2), so that log(x) = k ln 2 + f + tail(f), and only
// the small tail is inexact.

typedef struct {
    FLOAT exponent;     // k
    FLOAT significand;  // 1 + f
    FLOAT fraction;     // f
    WORD exponent_bits; // k, in the place of the exponent field
} TYPED(log_parts);

// Splits x / 2^shift, for a positive normal x.
PORTABLE TYPED(log_parts) TYPED(log_split_normal)(FLOAT x, FLOAT shift) {
    // The addition carries into the exponent from sqrt(2) on. That boundary is cut to 21 bits so
    // that a GPU touches only the upper half of a double.
    WORD carried = BITS_OF(x) + (BITS_OF(1) - BITS_OF((FLOAT)0x1.6a09ep-1));
    FLOAT biased = FROM_BITS(BITS_OF(ROUNDER) | carried >> FRACTION_WIDTH);
    TYPED(log_parts) parts;
    parts.exponent = biased - (ROUNDER + BY_TYPE(127, 1023) + shift);
    parts.exponent_bits = (carried & EXPONENT_MASK) - BITS_OF(1);
    parts.significand = FROM_BITS(BITS_OF(x) - parts.exponent_bits);
    parts.fraction = parts.significand - 1;
    return parts;
}

// Splits a positive x that may be subnormal.
PORTABLE TYPED(log_parts) TYPED(log_split)(FLOAT x) {
    FLOAT scale = x < SMALLEST_NORMAL ? (FLOAT)0x1p64 : 1;
    FLOAT shift = x < SMALLEST_NORMAL ? 64 : 0;
    return TYPED(log_split_normal)(x * scale, shift);
}

#if ELEMENTARY_WIDTH == 64

// Returns 1 / (2 + f) to 28 bits. On so narrow a range this costs less than a GPU's division, which
// also has to test for special operands.
PORTABLE double log_reciprocal_f64(double denominator) {
    double seed = reciprocal_polynomial_f64(denominator);
    double error = fma(-denominator, seed, 1);
    return fma(seed, fma(error, error, error), seed);
}

// Returns f / (2 + f), to about its last place.
PORTABLE double log_ratio_f64(log_parts_f64 parts) {
    double denominator = parts.significand + 1;
    double reciprocal = log_reciprocal_f64(denominator);
    double rough = parts.fraction * reciprocal;
    return fma(fma(-rough, denominator, parts.fraction), reciprocal, rough);
}

// Returns log(1 + f) - f + addend. With s = f / (2 + f), log(1 + f) = 2 atanh(s) and 2 s = f - s f.
// The series in s needs a third of the terms of that in f.
PORTABLE double log_tail_f64(log_parts_f64 parts, double addend) {
    double s = log_ratio_f64(parts);
    double square = s * s;
    return fma(s, fma(square, atanh_polynomial_f64(square), -parts.fraction), addend);
}

#else

// Returns log(1 + f) - f + addend.
PORTABLE float log_tail_f32(log_parts_f32 parts, float addend) {
    float f = parts.fraction;
    return fmaf(f * f, log1p_polynomial_f32(f), addend);
}

#endif

// Returns `result` for a positive finite x, otherwise what every logarithm gives.
PORTABLE FLOAT TYPED(log_special)(FLOAT x, FLOAT result) {
    result = x < INFINITE ? result : x;
    result = x == 0 ? -INFINITE : result;
    return x < 0 ? NOT_A_NUMBER : result;
}

// Returns k ln 2 + log(1 + f) + addend, for a small addend. Where the last step cancels, it is
// exact.
PORTABLE FLOAT TYPED(log_combine)(TYPED(log_parts) parts, FLOAT addend) {
    return FMA(parts.exponent, LN2_HIGH, parts.fraction + TYPED(log_tail)(parts, addend));
}

PORTABLE FLOAT TYPED(log_positive)(FLOAT x) {
    TYPED(log_parts) parts = TYPED(log_split_normal)(x, 0);
    return TYPED(log_combine)(parts, parts.exponent * LN2_LOW);
}

PORTABLE FLOAT TYPED(log)(FLOAT x) {
    TYPED(log_parts) parts = TYPED(log_split)(x);
    return TYPED(log_special)(x, TYPED(log_combine)(parts, parts.exponent * LN2_LOW));
}

PORTABLE FLOAT TYPED(log2)(FLOAT x) {
    TYPED(log_parts) parts = TYPED(log_split)(x);
    FLOAT tail = TYPED(log_tail)(parts, 0);
    PAIR head = TYPED(product_sum)(parts.fraction, LOG2_E_HIGH, parts.exponent);
    FLOAT low = FMA(parts.fraction + tail, LOG2_E_LOW, head.low);
    return TYPED(log_special)(x, head.high + FMA(tail, LOG2_E_HIGH, low));
}

PORTABLE FLOAT TYPED(log10)(FLOAT x) {
    TYPED(log_parts) parts = TYPED(log_split)(x);
    FLOAT tail = TYPED(log_tail)(parts, 0);
    PAIR head = TYPED(product_sum)(parts.fraction, LOG10_E_HIGH, parts.exponent * LOG10_2_HIGH);
    FLOAT low = FMA(parts.fraction + tail, LOG10_E_LOW, FMA(parts.exponent, LOG10_2_LOW, head.low));
    return TYPED(log_special)(x, head.high + FMA(tail, LOG10_E_HIGH, low));
}

PORTABLE FLOAT TYPED(log1p)(FLOAT x) {
    PAIR sum = TYPED(ordered_sum)(1, x);
    TYPED(log_parts) parts = TYPED(log_split_normal)(sum.high, 0);
    // What 1 + x lost adds low / high to the logarithm, and a few bits of that quotient are enough.
    // For a huge x it is negligible, and 2^-k may not exist.
    FLOAT scaled = sum.low * FROM_BITS(BITS_OF(1) - parts.exponent_bits);
    FLOAT f = parts.fraction;
    FLOAT correction = x < (FLOAT)0x1p60 ? FMA(scaled, FMA(f, f, -f), scaled) : 0;
    FLOAT result = TYPED(log_combine)(parts, FMA(parts.exponent, LN2_LOW, correction));
    return COPYSIGN(TYPED(log_special)(sum.high, result), x);
}
