// This file defines arctan2 and hypot, a point's polar coordinates. instance.h compiles it once per
// type.

// Computes the arctangent of small / large, as eighth turns (0 or 1) plus the pair returned, for 0
// <= small <= large.
PORTABLE PAIR TYPED(arctan_octant)(FLOAT small, FLOAT large, FLOAT *eighths) {
    // The scale keeps the sum, the reciprocal and the division's remainder clear of overflow and
    // underflow.
    FLOAT scale = large > BY_TYPE(0x1p64f, 0x1p500) ? (FLOAT)0x1p-4 : BY_TYPE(0x1p56f, 0x1p200);
    small *= scale;
    large *= scale;

    // arctan(t) = pi / 4 + arctan((t - 1) / (t + 1)). From t = 1/2 on, the numerator is exact.
    FLOAT turned = small + small > large ? 1 : 0;
    FLOAT numerator = FMA(-turned, large, small);
    PAIR denominator = TYPED(product_sum)(turned, small, large);
    FLOAT reciprocal = 1 / denominator.high;
    FLOAT q = numerator * reciprocal;
    FLOAT q_low = FMA(-q, denominator.low, FMA(-q, denominator.high, numerator)) * reciprocal;

    FLOAT square = q * q;
    PAIR angle = {q, FMA(square, FMA(q, TYPED(arctan_polynomial)(square), -q_low), q_low)};
    *eighths = turned;
    return angle;
}

PORTABLE FLOAT TYPED(arctan2)(FLOAT y, FLOAT x) {
    bool steep = FABS(y) > FABS(x);
    FLOAT large = steep ? FABS(y) : FABS(x);
    FLOAT small = steep ? FABS(x) : FABS(y);

    // Infinities and the origin become finite points in the direction that C99 gives them.
    FLOAT beside_infinity = small == INFINITE ? 1 : small * 0;
    small = large == INFINITE ? beside_infinity : small;
    large = large == INFINITE ? 1 : large;
    large = TYPED(at_least)(large, FROM_BITS(1));

    FLOAT eighths;
    PAIR angle = TYPED(arctan_octant)(small, large, &eighths);

    // Mirror in the diagonal, then in the y axis.
    FLOAT side = COPYSIGN((FLOAT)1, x);
    FLOAT direction = steep ? -side : side;
    eighths = FMA(direction, eighths, steep ? 2 : FMA(side, -2, 2));
    PAIR head = TYPED(product_sum)(direction, angle.high, eighths * QUARTER_PI_HIGH);
    FLOAT low = FMA(direction, angle.low, FMA(eighths, QUARTER_PI_LOW, head.low));
    return COPYSIGN(head.high + low, y);
}

PORTABLE FLOAT TYPED(hypot)(FLOAT x, FLOAT y) {
    FLOAT large = FABS(y) > FABS(x) ? FABS(y) : FABS(x);
    FLOAT small = FABS(y) > FABS(x) ? FABS(x) : FABS(y);

    // Scale by a power of two, so that the larger square neither overflows nor underflows.
    FLOAT bounded = TYPED(at_most)(TYPED(at_least)(large, SMALLEST_NORMAL), 1 / SMALLEST_NORMAL);
    WORD unit = BITS_OF(bounded) & EXPONENT_MASK;
    FLOAT scale = FROM_BITS(2 * BITS_OF(1) - unit);
    FLOAT a = large * scale;
    FLOAT b = small * scale;

    // The plain root can be off by a whole last place. One Newton step mends that, and needs only
    // 4 bits of 1 / (2 root): negating the bit pattern gives 1 to 1.125 times the reciprocal.
    PAIR a_square = TYPED(product_pair)(a, a);
    FLOAT root = SQRT(FMA(b, b, a_square.high));
    PAIR square = TYPED(product_pair)(root, root);
    FLOAT missing = FMA(b, b, a_square.high - square.high) + (a_square.low - square.low);
    FLOAT slope = FROM_BITS(BITS_OF(1) + BITS_OF((FLOAT)0x1.ep-2) - BITS_OF(root));
    FLOAT result = FMA(missing, slope, root) * FROM_BITS(unit);

    // An infinity outranks a NaN.
    result = large == INFINITE ? large : result;
    return small == INFINITE ? small : result;
}
