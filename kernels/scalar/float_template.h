// This template defines the scalar functions on one real float type. The includer defines WIDTH in
// bits, which this file undefines.

#if WIDTH == 32
#define T float
#define WORD uint32_t
#define MATH(name) name##f
#define INFINITY_BITS 0x7f800000U
#define NAN_BITS 0x7fc00000U
#define QUOTIENT_LIMIT 0x1p23F
#else
#define T double
#define WORD uint64_t
#define MATH(name) name
#define INFINITY_BITS 0x7ff0000000000000U
#define NAN_BITS 0x7ff8000000000000U
#define QUOTIENT_LIMIT 0x1p52
#endif
#define NAME(name) JOIN(name, JOIN(_f, WIDTH))
#define CAST_TO(suffix) JOIN(NAME(cast), _##suffix)

#include "kernels/scalar/real_template.h"

PORTABLE T NAME(add)(T a, T b) {
    return a + b;
}

PORTABLE T NAME(subtract)(T a, T b) {
    return a - b;
}

PORTABLE T NAME(multiply)(T a, T b) {
    return a * b;
}

PORTABLE T NAME(divide)(T a, T b) {
    return a / b;
}

PORTABLE T NAME(negative)(T a) {
    return -a;
}

PORTABLE T NAME(abs)(T a) {
    return MATH(fabs)(a);
}

PORTABLE T NAME(sign)(T a) {
    return a > 0 ? 1 : a < 0 ? -1 : MATH(fabs)(a);
}

PORTABLE T NAME(sqrt)(T a) {
    return MATH(sqrt)(a);
}

PORTABLE T NAME(floor)(T a) {
    return MATH(floor)(a);
}

PORTABLE T NAME(ceil)(T a) {
    return MATH(ceil)(a);
}

PORTABLE T NAME(rint)(T a) {
    return MATH(rint)(a);
}

PORTABLE uint8_t NAME(isnan)(T a) {
    return a != a;
}

PORTABLE uint8_t NAME(isfinite)(T a) {
    return MATH(fabs)(a) < NAME(from_bits)(INFINITY_BITS);
}

// NaN propagates, and -0.0 is below 0.0: equal operands differ at most in their sign bits.
PORTABLE T NAME(minimum)(T a, T b) {
    T tie = NAME(from_bits)(NAME(bits_of)(a) | NAME(bits_of)(b));
    return a == b ? tie : ((a < b) | (a != a)) ? a : b;
}

PORTABLE T NAME(maximum)(T a, T b) {
    T tie = NAME(from_bits)(NAME(bits_of)(a) & NAME(bits_of)(b));
    return a == b ? tie : ((a > b) | (a != a)) ? a : b;
}

PORTABLE T NAME(byteswap)(T a) {
    return NAME(from_bits)(JOIN(reverse_bytes_, WIDTH)(NAME(bits_of)(a)));
}

// Gives every NaN the same bits. It works in integers, because a compiler may take one NaN to be as
// good as another.
PORTABLE T NAME(canonical)(T a) {
    WORD bits = NAME(bits_of)(a);
    return NAME(from_bits)((bits & ~(WORD)0 >> 1) > INFINITY_BITS ? NAN_BITS : bits);
}

// Returns C's fmod, exactly, for |a / b| up to QUOTIENT_LIMIT. The rounded quotient is then the
// true one or one more, and either remainder is a float.
PORTABLE T NAME(modulo_common)(T a, T b) {
    T size = MATH(fabs)(a), divisor = MATH(fabs)(b);
    T rest = MATH(fma)(-MATH(floor)(size / divisor), divisor, size);
    rest = rest < 0 ? rest + divisor : rest;
    return size < divisor ? a : MATH(copysign)(rest, a);
}

// An infinite dividend or a zero divisor is not rare: the common path gives its NaN.
PORTABLE bool NAME(modulo_is_rare)(T a, T b) {
    return (MATH(fabs)(a) > MATH(fabs)(b) * QUOTIENT_LIMIT) & NAME(isfinite)(a) & (b != 0);
}

// Returns fmod by long division, in digits of base QUOTIENT_LIMIT.
PORTABLE_RARE T NAME(modulo_rare)(T a, T b) {
    int digits = 1;
    for (; NAME(modulo_is_rare)(a, b); digits++)
        b *= QUOTIENT_LIMIT;
    for (; digits > 0; digits--) {
        a = NAME(modulo_common)(a, b);
        b /= QUOTIENT_LIMIT;
    }
    return a;
}

PORTABLE T NAME(modulo)(T a, T b) {
    return NAME(modulo_is_rare)(a, b) ? NAME(modulo_rare)(a, b) : NAME(modulo_common)(a, b);
}

// Returns whether fmod's result `rest` and the divisor have opposite signs.
PORTABLE bool NAME(modulo_is_opposed)(T rest, T b) {
    return ((rest < 0) & (b > 0)) | ((rest > 0) & (b < 0));
}

// These two are the steps of NumPy's divmod that follow rest = fmod(a, b).
PORTABLE T NAME(remainder_from)(T rest, T b) {
    T adjusted = NAME(modulo_is_opposed)(rest, b) ? rest + b : rest;
    return MATH(copysign)(adjusted, b);
}

PORTABLE T NAME(floor_divide_from)(T rest, T a, T b) {
    T quotient = (a - rest) / b - (NAME(modulo_is_opposed)(rest, b) ? (T)1 : (T)0);
    T whole = MATH(floor)(quotient), ratio = a / b;
    whole += quotient - whole > (T)0.5 ? (T)1 : (T)0;
    return b == 0 ? ratio : MATH(copysign)(whole, ratio);
}

PORTABLE T NAME(remainder)(T a, T b) {
    return NAME(remainder_from)(NAME(modulo)(a, b), b);
}

PORTABLE T NAME(remainder_common)(T a, T b) {
    return NAME(remainder_from)(NAME(modulo_common)(a, b), b);
}

PORTABLE bool NAME(remainder_is_rare)(T a, T b) {
    return NAME(modulo_is_rare)(a, b);
}

PORTABLE T NAME(floor_divide)(T a, T b) {
    return NAME(floor_divide_from)(NAME(modulo)(a, b), a, b);
}

PORTABLE T NAME(floor_divide_common)(T a, T b) {
    return NAME(floor_divide_from)(NAME(modulo_common)(a, b), a, b);
}

PORTABLE bool NAME(floor_divide_is_rare)(T a, T b) {
    return NAME(modulo_is_rare)(a, b);
}

#undef WIDTH
#undef T
#undef WORD
#undef MATH
#undef INFINITY_BITS
#undef NAN_BITS
#undef QUOTIENT_LIMIT
#undef NAME
#undef CAST_TO
