// This file defines tanh and erf, and instance.h compiles it once per type. Both are odd, so they
// work on |x|.

// tanh(a) = e / (e + 2) with e = expm1(2 a). Pairs keep the roundings of e, the sum and the
// quotient from adding up to more than 2 ULP.
PORTABLE FLOAT TYPED(tanh)(FLOAT x) {
    FLOAT a = FABS(x);
    PAIR parts = TYPED(expm1_pair)(a + a, 1);
    PAIR e = TYPED(ordered_sum)(parts.high, parts.low);
    PAIR denominator = TYPED(ordered_sum)(2, e.high);
    FLOAT reciprocal = 1 / denominator.high;
    FLOAT q = e.high * reciprocal;
    FLOAT remainder = FMA(-q, denominator.high, e.high) + FMA(-q, denominator.low + e.low, e.low);
    FLOAT result = FMA(remainder, reciprocal, q);
    return COPYSIGN(a > BY_TYPE(10, 20) ? 1 : result, x);
}

PORTABLE FLOAT TYPED(erf)(FLOAT x) {
    FLOAT a = FABS(x);
    FLOAT below_one = FMA(a, TYPED(erf_polynomial)(a * a), a);

    FLOAT log_erfc = TYPED(log_erfc_polynomial)(a - 1);
    FLOAT steps = TYPED(exp_steps)(log_erfc);
    FLOAT above_one = 1 - TYPED(add_to_exponent)(TYPED(exp_significand)(log_erfc, steps), steps);
    above_one = a > BY_TYPE(4, 6) ? 1 : above_one;
    return COPYSIGN(a > 1 ? above_one : below_one, x);
}
