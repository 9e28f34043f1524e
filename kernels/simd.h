// This header chooses the CPU's instruction set at run time. The build compiles each
// kernels/**/*_simd.c once per set, with SIMD_SUFFIX defined as _baseline, _avx2 or _avx512; such a
// file exports SIMD_NAME(something). Other processors than x86-64 have only the baseline, which on
// aarch64 is NEON.
#ifndef GPUBATCH_KERNELS_SIMD_H
#define GPUBATCH_KERNELS_SIMD_H

#include "kernels/portable.h"

#define SIMD_NAME(name) JOIN(name, SIMD_SUFFIX)

// SIMD_DECLARE declares the builds of an exported object, and SIMD_CHOOSE picks the one for
// this processor.
#ifdef __x86_64__
#define SIMD_DECLARE(type, name) extern type name##_baseline, name##_avx2, name##_avx512
#define SIMD_CHOOSE(name)                                                                          \
    (simd_level() == SIMD_AVX512 ? &name##_avx512                                                  \
     : simd_level() == SIMD_AVX2 ? &name##_avx2                                                    \
                                 : &name##_baseline)
#else
#define SIMD_DECLARE(type, name) extern type name##_baseline
#define SIMD_CHOOSE(name) (&name##_baseline)
#endif

enum simd_level {
    SIMD_BASELINE,
    SIMD_AVX2, // AVX2 together with FMA
    SIMD_AVX512,
};

// Returns the processor's widest set, or a narrower one named by the variable GPUBATCH_SIMD.
enum simd_level simd_level(void);
const char *simd_level_name(enum simd_level level);

#endif
