// This template defines arithmetic and order on one complex type. The includer defines WIDTH in
// bits, which this file undefines.

#if WIDTH == 64
#define PART float
#define REAL(name) name##_f32
#else
#define PART double
#define REAL(name) name##_f64
#endif
#define T JOIN(complex, WIDTH)
#define NAME(name) JOIN(name, JOIN(_c, WIDTH))

PORTABLE T REAL(make_complex)(PART real, PART imag) {
    T result = {real, imag};
    return result;
}

PORTABLE PART NAME(real)(T a) {
    return a.real;
}

PORTABLE PART NAME(imag)(T a) {
    return a.imag;
}

PORTABLE T NAME(conj)(T a) {
    return REAL(make_complex)(a.real, -a.imag);
}

PORTABLE T NAME(negative)(T a) {
    return REAL(make_complex)(-a.real, -a.imag);
}

PORTABLE T NAME(rint)(T a) {
    return REAL(make_complex)(REAL(rint)(a.real), REAL(rint)(a.imag));
}

PORTABLE T NAME(byteswap)(T a) {
    return REAL(make_complex)(REAL(byteswap)(a.real), REAL(byteswap)(a.imag));
}

PORTABLE T NAME(canonical)(T a) {
    return REAL(make_complex)(REAL(canonical)(a.real), REAL(canonical)(a.imag));
}

PORTABLE T NAME(where)(uint8_t condition, T a, T b) {
    return REAL(make_complex)(condition ? a.real : b.real, condition ? a.imag : b.imag);
}

PORTABLE uint8_t NAME(isnan)(T a) {
    return REAL(isnan)(a.real) | REAL(isnan)(a.imag);
}

PORTABLE uint8_t NAME(isfinite)(T a) {
    return REAL(isfinite)(a.real) & REAL(isfinite)(a.imag);
}

PORTABLE T NAME(add)(T a, T b) {
    return REAL(make_complex)(a.real + b.real, a.imag + b.imag);
}

PORTABLE T NAME(subtract)(T a, T b) {
    return REAL(make_complex)(a.real - b.real, a.imag - b.imag);
}

// Returns a - b. Where neighbouring lanes add and subtract products, GCC 12.2 fuses them
// (vfmaddsub) in spite of -ffp-contract=off. With the sign flipped in integers it sees only
// additions.
PORTABLE PART REAL(subtract_unfused)(PART a, PART b) {
#ifdef __CUDACC_RTC__
    return a - b;
#else
    return a + REAL(from_bits)(REAL(bits_of)(b) ^ REAL(bits_of)(-(PART)0));
#endif
}

PORTABLE T NAME(multiply)(T a, T b) {
    return REAL(make_complex)(REAL(subtract_unfused)(a.real * b.real, a.imag * b.imag),
                              a.real * b.imag + a.imag * b.real);
}

// Divides by Smith's method, in NumPy's order of operations.
PORTABLE T NAME(divide)(T a, T b) {
    bool wide = REAL(abs)(b.real) >= REAL(abs)(b.imag);
    PART larger = wide ? b.real : b.imag, smaller = wide ? b.imag : b.real;
    bool by_zero = (b.real == 0) & (b.imag == 0);
    PART ratio = smaller / larger, scale = 1 / (by_zero ? 0 : larger + smaller * ratio);
    PART real = wide ? a.real + a.imag * ratio : a.real * ratio + a.imag;
    PART imag =
        REAL(subtract_unfused)(wide ? a.imag : a.imag * ratio, wide ? a.real * ratio : a.real);
    return REAL(make_complex)((by_zero ? a.real : real) * scale, (by_zero ? a.imag : imag) * scale);
}

PORTABLE PART NAME(abs)(T a) {
    return REAL(hypot)(a.real, a.imag);
}

PORTABLE uint8_t NAME(equal)(T a, T b) {
    return (a.real == b.real) & (a.imag == b.imag);
}

PORTABLE uint8_t NAME(not_equal)(T a, T b) {
    return !NAME(equal)(a, b);
}

// The order is lexicographic, and a NaN in any part makes a comparison false.
PORTABLE uint8_t NAME(less)(T a, T b) {
    bool ordered = (a.imag == a.imag) & (b.imag == b.imag);
    return ((a.real < b.real) & ordered) | ((a.real == b.real) & (a.imag < b.imag));
}

PORTABLE uint8_t NAME(less_equal)(T a, T b) {
    return NAME(less)(a, b) | NAME(equal)(a, b);
}

// Compares as `less` does, but between equal numbers -0.0 is below 0.0, in the real part first.
PORTABLE bool NAME(precedes)(T a, T b) {
    if (!NAME(equal)(a, b))
        return NAME(less)(a, b);
    if (REAL(bits_of)(a.real) != REAL(bits_of)(b.real))
        return REAL(bits_of)(a.real) > REAL(bits_of)(b.real);
    return REAL(bits_of)(a.imag) > REAL(bits_of)(b.imag);
}

PORTABLE T NAME(minimum)(T a, T b) {
    return NAME(where)(NAME(isnan)(a) || NAME(precedes)(a, b), a, b);
}

PORTABLE T NAME(maximum)(T a, T b) {
    return NAME(where)(NAME(isnan)(a) || NAME(precedes)(b, a), a, b);
}

// Returns whether NumPy raises to this power by multiplying.
PORTABLE bool NAME(is_small_integer)(T a) {
    return a.imag == 0 && REAL(abs)(a.real) < 100 && REAL(rint)(a.real) == a.real;
}

PORTABLE T NAME(small_power)(T base, int exponent) {
    T one = {1, 0}, result = one;
    // Multiplying by one would turn the partner of an infinite part into NaN.
    if (exponent == 1)
        return base;
    if (exponent == 2)
        return NAME(multiply)(base, base);
    if (exponent == 3)
        return NAME(multiply)(base, NAME(multiply)(base, base));
    for (int rest = exponent < 0 ? -exponent : exponent; rest != 0; rest >>= 1) {
        if (rest & 1)
            result = NAME(multiply)(result, base);
        base = NAME(multiply)(base, base);
    }
    return exponent < 0 ? NAME(divide)(one, result) : result;
}

#undef WIDTH
#undef PART
#undef REAL
#undef T
#undef NAME
