// This file stands in for the common system headers in a user's CUDA source. NVRTC has none, but a
// header that a kernel shares with its twin needs them. NVRTC itself declares memcpy and the math
// functions.
#ifndef GPUBATCH_KERNELS_USER_STANDARD_CUH
#define GPUBATCH_KERNELS_USER_STANDARD_CUH

typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long int64_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned int uint32_t;
typedef unsigned long uint64_t;

#define INT32_MAX 2147483647
#define INT32_MIN (-INT32_MAX - 1)
#define UINT32_MAX 4294967295U
#define INT64_MAX 9223372036854775807L
#define INT64_MIN (-INT64_MAX - 1)
#define UINT64_MAX 18446744073709551615UL
#define INT64_C(digits) digits##L
#define UINT32_C(digits) digits##U
#define UINT64_C(digits) digits##UL

#define M_PI 3.14159265358979323846

static __device__ inline float gpubatch_float(unsigned bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

#define INFINITY gpubatch_float(0x7f800000)
#define NAN gpubatch_float(0x7fc00000)

#endif
