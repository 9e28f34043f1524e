// This file defines sin and cos, and instance.h compiles it once per type. An angle is reduced to a
// whole number of quarter turns and a remainder r of at most an eighth of a turn.

// Returns sin(quarters * pi / 2 + r). Only the two lowest bits of `quarters` count.
PORTABLE FLOAT TYPED(sin_reduced)(WORD quarters, PAIR r) {
    FLOAT square = r.high * r.high;
    FLOAT sine = r.high + FMA(r.high * square, TYPED(sin_polynomial)(square), r.low);
    FLOAT cosine = 1 + FMA(square, TYPED(cos_polynomial)(square), -r.high * r.low);
    return TYPED(flip_sign)(quarters & 1 ? cosine : sine, quarters << (ELEMENTARY_WIDTH - 2));
}

// Up to this size, three parts of pi / 2 leave a full-precision remainder even for the numbers
// closest to a multiple of it.
PORTABLE bool TYPED(sin_is_rare)(FLOAT x) {
    return FABS(x) > BY_TYPE(0x1p18f, 0x1p40);
}

PORTABLE bool TYPED(cos_is_rare)(FLOAT x) {
    return TYPED(sin_is_rare)(x);
}

// Returns sin(angle + phase * pi / 2), for an angle that is neither negative nor rare.
PORTABLE FLOAT TYPED(sin_moderate)(FLOAT angle, WORD phase) {
    FLOAT steps = FMA(angle, TWO_OVER_PI_HIGH, ROUNDER);
    FLOAT quarters = steps - ROUNDER;
    PAIR middle = TYPED(product_pair)(quarters, -HALF_PI_MIDDLE);
    PAIR r = TYPED(ordered_sum)(FMA(quarters, -HALF_PI_HIGH, angle), middle.high);
    r.low += FMA(quarters, -HALF_PI_LOW, middle.low);
    return TYPED(sin_reduced)(BITS_OF(steps) + phase, r);
}

#if ELEMENTARY_WIDTH == 64

// Returns 64 bits of the table of 2 / pi, from bit `position` on.
PORTABLE uint64_t two_over_pi_window(int position) {
    int word = position / 64;
    int shift = position % 64;
    return two_over_pi_words[word] << shift | two_over_pi_words[word + 1] >> 1 >> (63 - shift);
}

// Returns pi / 2 times the binary fraction 0.upper lower. No double is within 2^-62 of a quarter
// turn from a multiple of pi / 2, so `upper` is not zero.
PORTABLE PAIR radians_of_fraction(uint64_t upper, uint64_t lower) {
    int zeros = leading_zeros(upper);
    uint64_t leading = upper << zeros | lower >> 1 >> (63 - zeros);
    double scale = from_bits_f64((uint64_t)(1023 - 64 - zeros) << 52);
    double high = (double)(leading & ~(uint64_t)0x7ff) * scale;
    double low = (double)(leading & 0x7ff) * scale;
    PAIR product = product_pair_f64(high, HALF_PI_HIGH);
    low = fma(low, HALF_PI_HIGH, fma(high, HALF_PI_MIDDLE, product.low));
    return ordered_sum_f64(product.high, low);
}

// Reduces a finite angle of at least 1 by Payne and Hanek's method. Returns the quarter turns.
PORTABLE uint32_t reduce_huge_angle(double angle, PAIR *r) {
    uint64_t bits = bits_of_f64(angle);
    uint64_t significand = (bits & 0xfffffffffffff) | (uint64_t)1 << 52;
    int exponent = (int)(bits >> 52) - 1075;

    // Earlier bits of 2 / pi only add whole turns. The product is 2 bits of quarter turns and a
    // fraction.
    int position = exponent + 62;
    uint64_t first = two_over_pi_window(position);
    uint64_t second = two_over_pi_window(position + 64);
    uint64_t carried = multiply_high(significand, two_over_pi_window(position + 128));
    uint64_t lower = significand * second + carried;
    uint64_t upper = significand * first + multiply_high(significand, second) + (lower < carried);

    // From one half on, the next quarter turn is nearer and the remainder is negative.
    uint64_t round_up = upper >> 61 & 1;
    uint64_t negative = 0 - round_up;
    *r = radians_of_fraction((upper << 2 | lower >> 62) ^ negative, lower << 2 ^ negative);
    r->high = flip_sign_f64(r->high, negative);
    r->low = flip_sign_f64(r->low, negative);
    return (uint32_t)((upper >> 62) + round_up);
}

#endif

// Returns sin(angle + phase * pi / 2), for a positive rare angle.
PORTABLE_RARE FLOAT TYPED(sin_huge)(FLOAT angle, WORD phase) {
    if (angle == INFINITE)
        return NOT_A_NUMBER;
    elementary_pair_f64 wide;
    WORD quarters = reduce_huge_angle((double)angle, &wide);
    FLOAT high = (FLOAT)wide.high;
    PAIR r = {high, (FLOAT)((wide.high - (double)high) + wide.low)};
    return TYPED(sin_reduced)(quarters + phase, r);
}

PORTABLE FLOAT TYPED(sin_common)(FLOAT x) {
    return TYPED(flip_sign)(TYPED(sin_moderate)(FABS(x), 0), BITS_OF(x));
}

PORTABLE FLOAT TYPED(cos_common)(FLOAT x) {
    return TYPED(sin_moderate)(FABS(x), 1);
}

PORTABLE FLOAT TYPED(sin)(FLOAT x) {
    if (TYPED(sin_is_rare)(x))
        return TYPED(flip_sign)(TYPED(sin_huge)(FABS(x), 0), BITS_OF(x));
    return TYPED(sin_common)(x);
}

PORTABLE FLOAT TYPED(cos)(FLOAT x) {
    if (TYPED(cos_is_rare)(x))
        return TYPED(sin_huge)(FABS(x), 1);
    return TYPED(cos_common)(x);
}

// Computes the sine and cosine of 2 pi u, for u in [0, 1). In turns the reduction is exact. The
// zeros at u = 1/4 and 1/2 are negative.
PORTABLE void TYPED(sincos_turns)(FLOAT u, FLOAT *sine, FLOAT *cosine) {
    FLOAT steps = u + ROUNDER / 4;
    FLOAT r = u - (steps - ROUNDER / 4);
    FLOAT square = r * r;
    FLOAT odd =
        FMA(r, TWO_PI_HIGH, r * FMA(square, TYPED(sin_turns_polynomial)(square), TWO_PI_LOW));
    FLOAT even = FMA(square, TYPED(cos_turns_polynomial)(square), 1);

    WORD quarters = BITS_OF(steps);
    WORD half_turn = quarters << (ELEMENTARY_WIDTH - 2);
    *sine = TYPED(flip_sign)(quarters & 1 ? even : odd, half_turn);
    *cosine = TYPED(flip_sign)(quarters & 1 ? odd : even, half_turn + (SIGN_MASK >> 1));
}
