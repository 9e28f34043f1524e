// tools/fit_polynomials.py writes this file. Released results depend on all its bits.
#ifndef GPUBATCH_KERNELS_ELEMENTARY_CONSTANTS_H
#define GPUBATCH_KERNELS_ELEMENTARY_CONSTANTS_H

#include "kernels/portable.h"

// A constant is the sum of its parts. BY_TYPE picks the float32 or the float64 form.
#define LN2_HIGH BY_TYPE(0x1.62e43p-1f, 0x1.62e43p-1)
#define LN2_LOW BY_TYPE(-0x1.05c61p-29f, -0x1.05c610ca86c39p-29)
#define LOG2_E_HIGH BY_TYPE(0x1.715476p+0f, 0x1.71547652b82fep+0)
#define LOG2_E_LOW BY_TYPE(0x1.4ae0cp-26f, 0x1.777d0ffda0d24p-56)
#define LOG10_E_HIGH BY_TYPE(0x1.bcb7b2p-2f, 0x1.bcb7b1526e50ep-2)
#define LOG10_E_LOW BY_TYPE(-0x1.5b235ep-27f, 0x1.95355baaafad3p-57)
#define LOG10_2_HIGH BY_TYPE(0x1.3442p-2f, 0x1.34413p-2)
#define LOG10_2_LOW BY_TYPE(-0x1.95ec1p-19f, 0x1.427de7fbcc47cp-24)
#define ONE_THIRD_HIGH BY_TYPE(0x1.555556p-2f, 0x1.5555555555555p-2)
#define ONE_THIRD_LOW BY_TYPE(-0x1.555556p-27f, 0x1.5555555555555p-56)
#define QUARTER_PI_HIGH BY_TYPE(0x1.921fbp-1f, 0x1.921fb54442d18p-1)
#define QUARTER_PI_LOW BY_TYPE(0x1.5110b4p-23f, 0x1.1a62633145c07p-55)
#define HALF_PI_HIGH BY_TYPE(0x1.921fb6p+0f, 0x1.921fb54442d18p+0)
#define HALF_PI_MIDDLE BY_TYPE(-0x1.777a5cp-25f, 0x1.1a62633145c07p-54)
#define HALF_PI_LOW BY_TYPE(-0x1.ee59dap-50f, -0x1.f1976b7ed8fbcp-110)
#define TWO_PI_HIGH BY_TYPE(0x1.921fb6p+2f, 0x1.921fb54442d18p+2)
#define TWO_PI_LOW BY_TYPE(-0x1.777a5cp-23f, 0x1.1a62633145c07p-52)
#define TWO_OVER_PI_HIGH BY_TYPE(0x1.45f306p-1f, 0x1.45f306dc9c883p-1)

// 2 / pi in binary. The point follows the first word.
PORTABLE_TABLE uint64_t two_over_pi_words[20] = {
    0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041,
    0xfe5163abdebbc561, 0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e,
    0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b,
    0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab,
};

#endif
