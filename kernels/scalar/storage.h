// These functions convert float16 and bfloat16, which are held as their bits. Widening is exact and
// keeps a NaN's payload. Narrowing rounds once, ties to even, and gives the narrow type's canonical
// NaN.
#ifndef GPUBATCH_KERNELS_SCALAR_STORAGE_H
#define GPUBATCH_KERNELS_SCALAR_STORAGE_H

#include "kernels/portable.h"
#include "kernels/scalar/bytes.h"

PORTABLE uint16_t byteswap_f16(uint16_t a) {
    return reverse_bytes_16(a);
}

// float16 has 13 fewer fraction bits than float32, and an exponent bias smaller by 112.
PORTABLE float cast_f16_f32(uint16_t a) {
    uint32_t sign = (a & 0x8000U) << 16, size = a & 0x7fffU;
    uint32_t subnormal = bits_of_f32((float)(int32_t)size * 0x1p-24F);
    uint32_t normal = (size << 13) + (size < 0x7c00 ? 112U << 23 : 224U << 23);
    return from_bits_f32(sign | (size < 0x0400 ? subnormal : normal));
}

PORTABLE float cast_bf16_f32(uint16_t a) {
    return from_bits_f32((uint32_t)a << 16);
}

PORTABLE double cast_f16_f64(uint16_t a) {
    return (double)cast_f16_f32(a);
}

PORTABLE double cast_bf16_f64(uint16_t a) {
    return (double)cast_bf16_f32(a);
}

PORTABLE uint16_t cast_f32_f16(float a) {
    uint32_t sign = bits_of_f32(a) >> 16 & 0x8000, size = bits_of_f32(a) & 0x7fffffff;
    // Floats just above 0.5 are 2^-24 apart, as subnormal float16 are, so the sum does the
    // rounding.
    uint32_t subnormal = bits_of_f32(fabsf(a) + 0.5F) - bits_of_f32(0.5F);
    uint32_t normal = (size - (112U << 23) + 0x0fff + (size >> 13 & 1)) >> 13;
    uint32_t rounded = fabsf(a) < 0x1p-14F ? subnormal : fabsf(a) < 0x1p16F ? normal : 0x7c00;
    return (uint16_t)(a != a ? 0x7e00 : sign | rounded);
}

PORTABLE uint16_t cast_f32_bf16(float a) {
    uint32_t bits = bits_of_f32(a);
    return (uint16_t)(a != a ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

// Truncates, and sets the last bit if that lost anything. Rounding the result to a narrower type
// then equals rounding `a` to it directly.
PORTABLE float round_to_odd_f32(double a) {
    float nearest = (float)a;
    uint32_t truncated = bits_of_f32(nearest) - (fabs((double)nearest) > fabs(a) ? 1U : 0U);
    return from_bits_f32(truncated | ((double)nearest != a ? 1U : 0U));
}

PORTABLE uint16_t cast_f64_f16(double a) {
    return cast_f32_f16(round_to_odd_f32(a));
}

PORTABLE uint16_t cast_f64_bf16(double a) {
    return cast_f32_bf16(round_to_odd_f32(a));
}

#endif
