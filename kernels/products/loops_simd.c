#include "kernels/products/loops.h"

#include "base/shape.h"
#include "kernels/products/convolution_runs.h"
#include "kernels/products/groups.h"
#include "kernels/products/matrix_pieces.h"

// Multiply-adds need intrinsics: the compiler fuses nothing, and vectors have no such operator.
#if defined(__AVX512F__)
#include <immintrin.h>
#define VECTOR_BYTES 64
#define FUSED_F32 _mm512_fmadd_ps
#define FUSED_F64 _mm512_fmadd_pd
#elif defined(__AVX2__)
#include <immintrin.h>
#define VECTOR_BYTES 32
#define FUSED_F32 _mm256_fmadd_ps
#define FUSED_F64 _mm256_fmadd_pd
#elif defined(__aarch64__)
#include <arm_neon.h>
#define VECTOR_BYTES 16
#define FUSED_F32(a, b, sum) vfmaq_f32(sum, a, b)
#define FUSED_F64(a, b, sum) vfmaq_f64(sum, a, b)
#else
#define VECTOR_BYTES 16
#endif

#define NAME(name) JOIN(name##_, SUFFIX)

#define T float
#define SUFFIX f32
#ifdef FUSED_F32
#define FUSED FUSED_F32
#endif
#include "kernels/products/loops_template.h"

#define T double
#define SUFFIX f64
#ifdef FUSED_F64
#define FUSED FUSED_F64
#endif
#include "kernels/products/loops_template.h"

#define T uint32_t
#define SUFFIX u32
#define FUSED(a, b, sum) ((a) * (b) + (sum))
#include "kernels/products/loops_template.h"

#define T uint64_t
#define SUFFIX u64
#define FUSED(a, b, sum) ((a) * (b) + (sum))
#include "kernels/products/loops_template.h"

#include "kernels/products/shortlist_loops.h"

const struct product_loops SIMD_NAME(product_loops) = {
    .multiply = {[DTYPE_FLOAT32] = multiply_f32,
                 [DTYPE_FLOAT64] = multiply_f64,
                 [DTYPE_UINT32] = multiply_u32,
                 [DTYPE_UINT64] = multiply_u64},
    .convolve = {[DTYPE_FLOAT32] = convolve_f32,
                 [DTYPE_FLOAT64] = convolve_f64,
                 [DTYPE_UINT32] = convolve_u32,
                 [DTYPE_UINT64] = convolve_u64},
    .find_group_maxima = find_group_maxima,
    .multiply_groups = multiply_groups,
};
