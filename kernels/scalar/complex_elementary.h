// This header builds the elementary functions of complex numbers from the real ones. complex64
// computes in complex128 and rounds once. It is a part of kernels/scalar_complex.h; docs/complex.md
// gives formulas and accuracy.
#ifndef GPUBATCH_KERNELS_SCALAR_COMPLEX_ELEMENTARY_H
#define GPUBATCH_KERNELS_SCALAR_COMPLEX_ELEMENTARY_H

PORTABLE bool is_infinite_f64(double a) {
    return !isfinite_f64(a) && !isnan_f64(a);
}

PORTABLE complex128 scale_c128(complex128 a, double factor) {
    return make_complex_f64(a.real * factor, a.imag * factor);
}

// Returns an even power of two, as an exponent, that brings a number to where its magnitude neither
// overflows nor is subnormal.
PORTABLE int rescaling_c128(complex128 a) {
    double larger = maximum_f64(fabs(a.real), fabs(a.imag));
    return larger > 0x1p1020 ? -2 : larger < 0x1p-1000 ? 108 : 0;
}

PORTABLE double two_to_the_f64(int exponent) {
    return from_bits_f64((uint64_t)(1023 + exponent) << 52);
}

// The real functions are long, so each is compiled once and called.
PORTABLE_RARE complex128 unit_at_angle(double angle) {
    return make_complex_f64(cos_f64(angle), sin_f64(angle));
}

PORTABLE_RARE double called_exp(double a) {
    return exp_f64(a);
}

PORTABLE_RARE double called_expm1(double a) {
    return expm1_f64(a);
}

PORTABLE_RARE double called_abs(complex128 a) {
    return abs_c128(a);
}

PORTABLE_RARE double called_arctan2(double y, double x) {
    return arctan2_f64(y, x);
}

PORTABLE_RARE complex128 sign_c128(complex128 a) {
    if (is_infinite_f64(a.real) != is_infinite_f64(a.imag))
        return is_infinite_f64(a.real) ? make_complex_f64(sign_f64(a.real), 0)
                                       : make_complex_f64(0, sign_f64(a.imag));
    a = scale_c128(a, two_to_the_f64(rescaling_c128(a)));
    double size = called_abs(a);
    return size == 0 ? make_complex_f64(0, 0) : make_complex_f64(a.real / size, a.imag / size);
}

PORTABLE_RARE complex128 sqrt_c128(complex128 a) {
    if (is_infinite_f64(a.imag) || (a.real == 0 && a.imag == 0))
        return make_complex_f64(fabs(a.imag), a.imag);
    if (isnan_f64(a.imag) && is_infinite_f64(a.real) && a.real < 0)
        return make_complex_f64(a.imag, -a.real); // copysign would expose the NaN's sign
    int exponent = rescaling_c128(a);
    complex128 scaled = scale_c128(a, two_to_the_f64(exponent));
    double larger =
        sqrt((fabs(scaled.real) + called_abs(scaled)) / 2) * two_to_the_f64(-exponent / 2);
    double smaller = fabs(a.imag) / (2 * larger);
    return a.real >= 0 ? make_complex_f64(larger, copysign(smaller, a.imag))
                       : make_complex_f64(smaller, copysign(larger, a.imag));
}

// Returns a * e^exponent * factor, which is finite wherever the product is, though e^exponent alone
// may overflow.
PORTABLE complex128 times_exp_c128(complex128 a, double exponent, double factor) {
    if (!(exponent > 709))
        return scale_c128(a, called_exp(exponent) * factor);
    double root = called_exp(exponent / 2);
    return scale_c128(scale_c128(a, root), root * factor);
}

PORTABLE_RARE complex128 exp_c128(complex128 a) {
    if (a.imag == 0)
        return make_complex_f64(called_exp(a.real), a.imag);
    if (is_infinite_f64(a.real) && !isfinite_f64(a.imag))
        return a.real < 0 ? make_complex_f64(0, 0) : make_complex_f64(a.real, a.imag * 0);
    return times_exp_c128(unit_at_angle(a.imag), a.real, 1);
}

PORTABLE_RARE complex128 expm1_c128(complex128 a) {
    if (a.imag == 0)
        return make_complex_f64(called_expm1(a.real), a.imag);
    if (!(fabs(a.real) < 1))
        return subtract_c128(exp_c128(a), make_complex_f64(1, 0));
    complex128 unit = unit_at_angle(a.imag);
    double half_sine = unit_at_angle(a.imag / 2).imag;
    double real = subtract_unfused_f64(called_expm1(a.real) * unit.real, 2 * half_sine * half_sine);
    return make_complex_f64(real, called_exp(a.real) * unit.imag);
}

// Returns a + b rounded, and adds what the rounding lost to `lost`.
PORTABLE double add_keeping_loss(double a, double b, double *lost) {
    double sum = a + b, from_b = sum - a;
    *lost += (a - (sum - from_b)) + (b - from_b);
    return sum;
}

// Returns log(1 + offset + |a|^2) / 2. The sum nearly cancels, so it is formed in twice the
// precision.
PORTABLE_RARE double log_size_near_one(complex128 a, double offset) {
    double first = a.real * a.real, second = a.imag * a.imag, lost = 0;
    double high = add_keeping_loss(offset, maximum_f64(first, second), &lost);
    high = add_keeping_loss(high, minimum_f64(first, second), &lost);
    double low = add_keeping_loss(fma(a.real, a.real, -first), fma(a.imag, a.imag, -second), &lost);
    return log1p_f64((high + low) + lost) / 2;
}

PORTABLE bool is_near_unit_circle(complex128 a) {
    double square = a.real * a.real + a.imag * a.imag;
    return square > 0.4 && square < 4;
}

PORTABLE_RARE complex128 log_c128(complex128 a) {
    const double log_of_two = 0x1.62e42fefa39efp-1;
    double angle = called_arctan2(a.imag, a.real);
    if (is_near_unit_circle(a))
        return make_complex_f64(log_size_near_one(a, -1), angle);
    int exponent = rescaling_c128(a);
    double size = called_abs(scale_c128(a, two_to_the_f64(exponent)));
    return make_complex_f64(log_f64(size) - exponent * log_of_two, angle);
}

PORTABLE complex128 log2_c128(complex128 a) {
    const double log2_of_e = 0x1.71547652b82fep0;
    return scale_c128(log_c128(a), log2_of_e);
}

PORTABLE complex128 log10_c128(complex128 a) {
    const double log10_of_e = 0x1.bcb7b1526e50ep-2;
    return scale_c128(log_c128(a), log10_of_e);
}

PORTABLE_RARE complex128 log1p_c128(complex128 a) {
    complex128 sum = {1 + a.real, a.imag};
    if (!is_near_unit_circle(sum))
        return log_c128(sum);
    return make_complex_f64(log_size_near_one(a, 2 * a.real), called_arctan2(sum.imag, sum.real));
}

// Past this x, e^-x is lost in rounding beside e^x.
#define HYPERBOLIC_LIMIT 22

// Returns (a.real * cosh x, a.imag * sinh x). A factor of zero beats an infinite or NaN one, as in
// C99.
PORTABLE_RARE complex128 times_cosh_sinh(complex128 a, double x) {
    if (is_infinite_f64(x) && isnan_f64(a.real))
        return make_complex_f64(fabs(x), a.imag);
    complex128 result;
    a.imag *= copysign(1.0, x);
    if (fabs(x) > HYPERBOLIC_LIMIT) {
        result = times_exp_c128(a, fabs(x), 0.5);
    } else {
        double grown = called_expm1(fabs(x)), shrunk = grown / (grown + 1);
        result =
            make_complex_f64(a.real * (1 + grown * shrunk / 2), a.imag * ((grown + shrunk) / 2));
    }
    // The sign of a NaN differs between processors, so it must not reach a zero.
    if (isnan_f64(x) ? a.imag == 0 : x == 0 && isnan_f64(a.imag))
        result.imag = 0;
    else if (a.imag == 0)
        result.imag = a.imag;
    return make_complex_f64(a.real == 0 ? a.real : result.real, result.imag);
}

PORTABLE complex128 sin_c128(complex128 a) {
    complex128 unit = unit_at_angle(a.real);
    if (is_infinite_f64(a.imag) && !isfinite_f64(a.real))
        return make_complex_f64(unit.imag, fabs(a.imag));
    return times_cosh_sinh(make_complex_f64(unit.imag, unit.real), a.imag);
}

PORTABLE complex128 cos_c128(complex128 a) {
    return times_cosh_sinh(conj_c128(unit_at_angle(a.real)), a.imag);
}

PORTABLE_RARE complex128 tanh_c128(complex128 a) {
    if (is_infinite_f64(a.real) && !isfinite_f64(a.imag))
        return make_complex_f64(sign_f64(a.real), 0);
    complex128 unit = unit_at_angle(a.imag);
    double product = unit.imag * unit.real;
    if (fabs(a.real) > HYPERBOLIC_LIMIT && isfinite_f64(a.imag))
        return make_complex_f64(sign_f64(a.real), 4 * product * called_exp(-2 * fabs(a.real)));
    complex128 hyperbolic = times_cosh_sinh(make_complex_f64(1, 1), a.real);
    double divisor = hyperbolic.imag * hyperbolic.imag + unit.real * unit.real;
    return make_complex_f64(a.real == 0 ? a.real : hyperbolic.imag * hyperbolic.real / divisor,
                            a.imag == 0 ? a.imag : product / divisor);
}

#undef HYPERBOLIC_LIMIT

PORTABLE_RARE complex128 power_c128(complex128 base, complex128 exponent) {
    if (!cast_c128_bool(exponent))
        return make_complex_f64(1, 0);
    if (!cast_c128_bool(base)) {
        double part = exponent.real > 0 ? 0 : from_bits_f64(0x7ff8000000000000U);
        return make_complex_f64(part, part);
    }
    if (is_small_integer_c128(exponent))
        return small_power_c128(base, (int)exponent.real);
    return exp_c128(multiply_c128(exponent, log_c128(base)));
}

PORTABLE_RARE complex64 power_c64(complex64 base, complex64 exponent) {
    if (cast_c64_bool(base) && is_small_integer_c64(exponent))
        return small_power_c64(base, (int)exponent.real);
    return cast_c128_c64(power_c128(cast_c64_c128(base), cast_c64_c128(exponent)));
}

PORTABLE complex64 sign_c64(complex64 a) {
    return cast_c128_c64(sign_c128(cast_c64_c128(a)));
}

PORTABLE complex64 sqrt_c64(complex64 a) {
    return cast_c128_c64(sqrt_c128(cast_c64_c128(a)));
}

PORTABLE complex64 exp_c64(complex64 a) {
    return cast_c128_c64(exp_c128(cast_c64_c128(a)));
}

PORTABLE complex64 expm1_c64(complex64 a) {
    return cast_c128_c64(expm1_c128(cast_c64_c128(a)));
}

PORTABLE complex64 log_c64(complex64 a) {
    return cast_c128_c64(log_c128(cast_c64_c128(a)));
}

PORTABLE complex64 log2_c64(complex64 a) {
    return cast_c128_c64(log2_c128(cast_c64_c128(a)));
}

PORTABLE complex64 log10_c64(complex64 a) {
    return cast_c128_c64(log10_c128(cast_c64_c128(a)));
}

PORTABLE complex64 log1p_c64(complex64 a) {
    return cast_c128_c64(log1p_c128(cast_c64_c128(a)));
}

PORTABLE complex64 sin_c64(complex64 a) {
    return cast_c128_c64(sin_c128(cast_c64_c128(a)));
}

PORTABLE complex64 cos_c64(complex64 a) {
    return cast_c128_c64(cos_c128(cast_c64_c128(a)));
}

PORTABLE complex64 tanh_c64(complex64 a) {
    return cast_c128_c64(tanh_c128(cast_c64_c128(a)));
}

#endif
