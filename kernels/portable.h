// This header is the common ground of the host's C11 and the device's CUDA C++. A `.h` file in
// kernels/ that includes this one and no system header compiles for both, and must give the same
// bits on both: it may use integer arithmetic, IEEE-754 + - * /, and the exact operations named
// below.
#ifndef GPUBATCH_KERNELS_PORTABLE_H
#define GPUBATCH_KERNELS_PORTABLE_H

#ifdef __CUDACC_RTC__

// NVRTC has no system headers.
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long int64_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned int uint32_t;
typedef unsigned long uint64_t;

#define PORTABLE static __device__ __forceinline__
#define PORTABLE_RARE static __device__ __noinline__
#define PORTABLE_TABLE static __device__ const
// METHOD marks a member function of a type that only the device has.
#define METHOD __device__ __forceinline__
// Coefficients are not const, or they would become literals: a float64 literal takes two
// instructions, and a fetch one.
#define PORTABLE_COEFFICIENTS static __constant__
#define UNROLL _Pragma("unroll")

#else

// Of <math.h>, portable code may use only fma, sqrt, fabs, copysign, floor, ceil, trunc and rint
// (and their float forms): IEEE-754 fixes their results.
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define PORTABLE static inline __attribute__((always_inline, unused))
// PORTABLE_RARE marks a slow path that is called, not inlined.
#define PORTABLE_RARE static __attribute__((noinline, unused))
#define PORTABLE_TABLE static const __attribute__((unused))
#define PORTABLE_COEFFICIENTS PORTABLE_TABLE
#define UNROLL _Pragma("GCC unroll 16")

#endif

// A warp has WARP_SIZE threads on every CUDA device, and the mask ALL_LANES names them all.
#define WARP_SIZE 32
#define ALL_LANES 0xffffffffU

// JOIN pastes two tokens after expanding them. Type-generic files name their functions with it:
// JOIN(add_, SUFFIX).
#define JOIN(a, b) JOIN_EXPANDED(a, b)
#define JOIN_EXPANDED(a, b) a##b

typedef struct {
    float real, imag;
} complex64;

typedef struct {
    double real, imag;
} complex128;

PORTABLE uint32_t bits_of_f32(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

PORTABLE uint64_t bits_of_f64(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

PORTABLE float from_bits_f32(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

PORTABLE double from_bits_f64(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

// Returns the upper half of the 128-bit product.
PORTABLE uint64_t multiply_high(uint64_t a, uint64_t b) {
#ifdef __CUDACC_RTC__
    return __umul64hi(a, b);
#else
    return (uint64_t)(((__uint128_t)a * b) >> 64);
#endif
}

// Counts the zeros above the highest set bit. The word must not be zero.
PORTABLE int leading_zeros(uint64_t word) {
#ifdef __CUDACC_RTC__
    return __clzll((long long)word);
#else
    return __builtin_clzll(word);
#endif
}

#endif
