// This template defines the scalar functions on one integer type. The includer defines IS_SIGNED,
// and WIDTH in bits, which this file undefines.

#if IS_SIGNED
#define T JOIN(JOIN(int, WIDTH), _t)
#define SUFFIX JOIN(_i, WIDTH)
#else
#define T JOIN(JOIN(uint, WIDTH), _t)
#define SUFFIX JOIN(_u, WIDTH)
#endif
#define UNSIGNED JOIN(JOIN(uint, WIDTH), _t)
// Arithmetic in this type wraps. A narrower one would be promoted to int, which must not overflow.
#if WIDTH == 64
#define WRAPPING uint64_t
#else
#define WRAPPING uint32_t
#endif
#define HIGHEST ((T)(~(uint64_t)0 >> (64 - WIDTH + IS_SIGNED)))
#define LOWEST ((T)(IS_SIGNED ? ~(uint64_t)HIGHEST : 0))
#define NAME(name) JOIN(name, SUFFIX)
#define CAST_TO(suffix) JOIN(NAME(cast), _##suffix)

#include "kernels/scalar/cast_to_integer_template.h"
#include "kernels/scalar/real_template.h"

PORTABLE bool NAME(is_negative)(T a) {
    return IS_SIGNED && NAME(less)(a, 0);
}

PORTABLE T NAME(add)(T a, T b) {
    return (T)((WRAPPING)a + (WRAPPING)b);
}

PORTABLE T NAME(subtract)(T a, T b) {
    return (T)((WRAPPING)a - (WRAPPING)b);
}

PORTABLE T NAME(multiply)(T a, T b) {
    return (T)((WRAPPING)a * (WRAPPING)b);
}

PORTABLE T NAME(negative)(T a) {
    return NAME(subtract)(0, a);
}

// Divides, rounding toward zero. The divisor is not 0 or -1, on which a processor may trap.
PORTABLE T NAME(quotient)(T a, T b) {
#if defined(__CUDACC_RTC__) || WIDTH == 64
    return (T)(a / b);
#elif WIDTH == 32
    // x86 has no vector integer division. A quotient that is not whole is at least 1 / b from a
    // whole number, further than rounding moves it in a float wider than the integer.
    return (T)((double)a / (double)b);
#else
    return (T)(int32_t)((float)a / (float)b);
#endif
}

// Divides, rounding down. Division by zero gives 0, and the lowest value divided by -1 wraps.
PORTABLE T NAME(floor_divide)(T a, T b) {
    bool trivial = (b == 0) | (IS_SIGNED && b == (T)-1);
    T quotient = NAME(quotient)(a, NAME(where)(trivial, 1, b));
    bool inexact = NAME(multiply)(quotient, b) != a;
    bool rounded_up = inexact & NAME(is_negative)((T)(a ^ b));
    return NAME(where)(trivial, NAME(multiply)(a, b), NAME(subtract)(quotient, (T)rounded_up));
}

// The remainder has the divisor's sign, and is 0 for a divisor of zero.
PORTABLE T NAME(remainder)(T a, T b) {
    T rest = NAME(subtract)(a, NAME(multiply)(NAME(floor_divide)(a, b), b));
    return NAME(where)(b == 0, 0, rest);
}

// A negative exponent gives 0; the graph reports it as an error.
PORTABLE T NAME(power)(T base, T exponent) {
    if (NAME(is_negative)(exponent))
        return 0;
    T result = 1;
    for (UNSIGNED rest = (UNSIGNED)exponent; rest != 0; rest >>= 1) {
        result = NAME(multiply)(result, NAME(where)(rest & 1, base, 1));
        base = NAME(multiply)(base, base);
    }
    return result;
}

PORTABLE T NAME(bitwise_and)(T a, T b) {
    return a & b;
}

PORTABLE T NAME(bitwise_or)(T a, T b) {
    return a | b;
}

PORTABLE T NAME(bitwise_xor)(T a, T b) {
    return a ^ b;
}

PORTABLE T NAME(invert)(T a) {
    return (T)~a;
}

// A count that is negative, or the width or more, shifts every bit out.
PORTABLE T NAME(left_shift)(T a, T count) {
    T shifted = (T)((WRAPPING)a << ((WRAPPING)count & (WIDTH - 1)));
    return NAME(where)((UNSIGNED)count < WIDTH, shifted, 0);
}

PORTABLE T NAME(right_shift)(T a, T count) {
    // Flipping a negative number's bits before and after makes a logical shift arithmetic.
    WRAPPING fill = NAME(is_negative)(a) ? ~(WRAPPING)0 : 0;
    WRAPPING shifted = ((WRAPPING)a ^ fill) >> ((WRAPPING)count & (WIDTH - 1));
    return (T)(((UNSIGNED)count < WIDTH ? shifted : 0) ^ fill);
}

PORTABLE T NAME(abs)(T a) {
    return NAME(where)(NAME(is_negative)(a), NAME(negative)(a), a);
}

PORTABLE T NAME(sign)(T a) {
    return (T)((a > 0) - NAME(is_negative)(a));
}

PORTABLE T NAME(minimum)(T a, T b) {
    return NAME(where)(a < b, a, b);
}

PORTABLE T NAME(maximum)(T a, T b) {
    return NAME(where)(a > b, a, b);
}

PORTABLE T NAME(byteswap)(T a) {
    return (T)JOIN(reverse_bytes_, WIDTH)((UNSIGNED)a);
}

// Casts from floats truncate and saturate, and NaN gives 0. Where HIGHEST is not a float it rounds
// up to the first value out of range, so C's conversion only sees values for which it is defined.
PORTABLE T NAME(cast_f32)(float a) {
    T inside = (T)(((a > (float)LOWEST) & (a < (float)HIGHEST)) ? a : 0);
    return NAME(where)(a >= (float)HIGHEST, HIGHEST,
                       NAME(where)(a <= (float)LOWEST, LOWEST, inside));
}

PORTABLE T NAME(cast_f64)(double a) {
    T inside = (T)(((a > (double)LOWEST) & (a < (double)HIGHEST)) ? a : 0);
    return NAME(where)(a >= (double)HIGHEST, HIGHEST,
                       NAME(where)(a <= (double)LOWEST, LOWEST, inside));
}

#undef WIDTH
#undef T
#undef SUFFIX
#undef UNSIGNED
#undef WRAPPING
#undef HIGHEST
#undef LOWEST
#undef NAME
#undef CAST_TO
