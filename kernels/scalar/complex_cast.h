// This header defines the casts from and to the complex types, as a part of
// kernels/scalar_complex.h.
#ifndef GPUBATCH_KERNELS_SCALAR_COMPLEX_CAST_H
#define GPUBATCH_KERNELS_SCALAR_COMPLEX_CAST_H

// Any other cast is a real one: of the real part, or to the real part with 0 for the imaginary.

PORTABLE uint8_t cast_c64_bool(complex64 a) {
    return (a.real != 0) | (a.imag != 0);
}

PORTABLE uint8_t cast_c128_bool(complex128 a) {
    return (a.real != 0) | (a.imag != 0);
}

PORTABLE complex128 cast_c64_c128(complex64 a) {
    return make_complex_f64((double)a.real, (double)a.imag);
}

PORTABLE complex64 cast_c128_c64(complex128 a) {
    return make_complex_f32((float)a.real, (float)a.imag);
}

#endif
