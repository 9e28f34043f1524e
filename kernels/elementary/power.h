// This file defines power(x, y) = exp(y log |x|), with C99's signs and special cases. instance.h
// compiles it once per type. The exponential magnifies the logarithm's relative error by up to 745
// (104 in float32), so the logarithm needs more precision than the type has.

#if ELEMENTARY_WIDTH == 64

// Returns atanh(s) to about 66 bits, for |s| < 0.172.
PORTABLE PAIR precise_atanh_f64(PAIR s) {
    PAIR square = product_pair_f64(s.high, s.high);
    square.low = fma(s.high + s.high, s.low, square.low);
    PAIR cube = product_pair_f64(square.high, s.high);
    cube.low = fma(square.low, s.high, fma(square.high, s.low, cube.low));

    double series = precise_atanh_polynomial_f64(square.high);
    PAIR factor = product_sum_f64(square.high, series, ONE_THIRD_HIGH);
    factor.low += fma(square.low, series, ONE_THIRD_LOW);

    PAIR result = product_sum_f64(cube.high, factor.high, s.high);
    result.low += fma(cube.high, factor.low, fma(cube.low, factor.high, s.low));
    return result;
}

// Returns log(x) to about 66 bits, for a positive finite x.
PORTABLE PAIR precise_log_f64(double x) {
    log_parts_f64 parts = log_split_f64(x);
    double f = parts.fraction;
    double ratio = log_ratio_f64(parts);
    double remainder = fma(-ratio, f, fma(-2, ratio, f));
    PAIR s = {ratio, remainder * log_reciprocal_f64(parts.significand + 1)};
    PAIR half = precise_atanh_f64(s);
    PAIR result = product_sum_f64(2, half.high, parts.exponent * LN2_HIGH);
    result.low = fma(parts.exponent, LN2_LOW, fma(2, half.low, result.low));
    return result;
}

// Returns x^y for an x that is not negative, but NaN for 0^0, inf^0 and 1^inf.
PORTABLE double power_magnitude_f64(double x, double y) {
    PAIR logarithm = precise_log_f64(x);
    PAIR product = product_pair_f64(y, log_special_f64(x, logarithm.high));
    product.low = fma(y, logarithm.low, product.low);

    double steps = exp_steps_f64(product.high);
    PAIR reduced = expm1_reduced_f64(product.high, product.low, steps);
    PAIR head = ordered_sum_f64(1, reduced.high);
    return exp_scale_f64(head.high + (head.low + reduced.low), steps, product.high);
}

#else

// Returns x^y for an x that is not negative, but NaN for 0^0, inf^0 and 1^inf.
PORTABLE float power_magnitude_f32(float x, float y) {
    // The split and the special cases stay in float32, where vectors are twice as wide.
    log_parts_f32 parts = log_split_f32(x);
    double f = (double)parts.fraction;
    double exponent = (double)log_special_f32(x, parts.exponent);
    double product = (double)y * fma(f, short_log2_polynomial_f64(f), exponent);

    double steps = product + 0x1.8p52;
    double r = product - (steps - 0x1.8p52);
    double significand = fma(r, short_exp2_polynomial_f64(r), 1);
    double saturated = product < 0 ? 0 : (double)INFINITE;
    double result = significand * add_to_exponent_f64(1, steps);
    return (float)(fabs(product) > 200 ? saturated : result);
}

#endif

PORTABLE FLOAT TYPED(power)(FLOAT x, FLOAT y) {
    FLOAT result = TYPED(power_magnitude)(FABS(x), y);
    result = (FABS(x) == 1) & (FABS(y) == INFINITE) ? 1 : result;

    // The infinities count as even integers.
    bool whole = RINT(y) == y;
    bool odd = whole & (RINT(y / 2) != y / 2);
    result = odd ? COPYSIGN(result, x) : result;
    result = !whole & (x < 0) & (x > -INFINITE) ? NOT_A_NUMBER : result;
    return (x == 1) | (y == 0) ? 1 : result;
}
