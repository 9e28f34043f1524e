// This file defines exp and expm1, and instance.h compiles it once per type. Both write x = k ln 2
// + r with an integer k and |r| <= ln 2 / 2, so that exp(x) = 2^k exp(r).

// Returns k + ROUNDER.
PORTABLE FLOAT TYPED(exp_steps)(FLOAT x) {
    return FMA(x, LOG2_E_HIGH, ROUNDER);
}

// Returns value * 2^k, where steps is k + ROUNDER and the result is normal.
PORTABLE FLOAT TYPED(add_to_exponent)(FLOAT value, FLOAT steps) {
    return FROM_BITS(BITS_OF(value) + (BITS_OF(steps) << FRACTION_WIDTH));
}

// Returns exp(r), which is between 0.7 and 1.42.
PORTABLE FLOAT TYPED(exp_significand)(FLOAT x, FLOAT steps) {
    FLOAT k = steps - ROUNDER;
    FLOAT r = FMA(k, -LN2_LOW, FMA(k, -LN2_HIGH, x));
    return FMA(FMA(TYPED(exp_polynomial)(r), r, 1), r, 1);
}

// Returns significand * 2^k, for any x. Two factors reach the subnormal numbers with one rounding.
PORTABLE FLOAT TYPED(exp_scale)(FLOAT significand, FLOAT steps, FLOAT x) {
    FLOAT headroom = x < 0 ? (FLOAT)0x1p64 : (FLOAT)0x1p-64;
    FLOAT undo = FROM_BITS(2 * BITS_OF(1) - BITS_OF(headroom));
    FLOAT result = significand * TYPED(add_to_exponent)(headroom, steps) * undo;
    FLOAT saturated = x < 0 ? 0 : INFINITE;
    return FABS(x) > BY_TYPE(105, 746) ? saturated : result;
}

// Scaling to a normal result is exact either way. A GPU gains from skipping the general case;
// vector code would have to compute both.
PORTABLE bool TYPED(exp_is_rare)(FLOAT x) {
    return !(FABS(x) < BY_TYPE(86, 707));
}

PORTABLE FLOAT TYPED(exp_common)(FLOAT x) {
    FLOAT steps = TYPED(exp_steps)(x);
    return TYPED(add_to_exponent)(TYPED(exp_significand)(x, steps), steps);
}

PORTABLE FLOAT TYPED(exp)(FLOAT x) {
    FLOAT steps = TYPED(exp_steps)(x);
    FLOAT significand = TYPED(exp_significand)(x, steps);
#ifdef __CUDACC_RTC__
    if (!TYPED(exp_is_rare)(x))
        return TYPED(add_to_exponent)(significand, steps);
#endif
    return TYPED(exp_scale)(significand, steps, x);
}

// Returns expm1(r) for the argument x + x_low. The high part is exact, and the low at most a fifth
// of it unless r is tiny.
PORTABLE PAIR TYPED(expm1_reduced)(FLOAT x, FLOAT x_low, FLOAT steps) {
    FLOAT k = steps - ROUNDER;
    FLOAT high = FMA(k, -LN2_HIGH, x);
    FLOAT low = FMA(k, -LN2_LOW, x_low);
    FLOAT r = high + low;
    PAIR result = {high, FMA(r * r, TYPED(expm1_polynomial)(r), low)};
    return result;
}

// Returns unit * expm1(x), where unit is a power of two and unit * 2^k is normal.
PORTABLE PAIR TYPED(expm1_pair)(FLOAT x, FLOAT unit) {
    FLOAT steps = TYPED(exp_steps)(x);
    PAIR reduced = TYPED(expm1_reduced)(x, 0, steps);
    FLOAT scale = TYPED(add_to_exponent)(unit, steps);
    PAIR result = TYPED(product_sum)(scale, reduced.high, scale - unit);
    result.low = FMA(scale, reduced.low, result.low);
    return result;
}

PORTABLE FLOAT TYPED(expm1)(FLOAT x) {
    // Working on half the result keeps 2^k finite up to the overflow threshold.
    PAIR half = TYPED(expm1_pair)(x, (FLOAT)0.5);
    FLOAT result = 2 * (half.high + half.low);
    result = x > BY_TYPE(0x1.62e42ep6f, 0x1.62e42fefa39efp9) ? INFINITE : result;
    result = x < BY_TYPE(-18, -38) ? -1 : result;
    return FABS(x) < (FLOAT)0x1p-60 ? x : result;
}
