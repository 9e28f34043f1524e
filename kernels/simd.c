#include "kernels/simd.h"

#include <stdatomic.h>
#include <stdlib.h>

const char *simd_level_name(enum simd_level level) {
    static const char *const names[] = {"baseline", "avx2", "avx512"};
    return names[level];
}

static enum simd_level widest_level(void) {
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
        !__builtin_cpu_supports("bmi2"))
        return SIMD_BASELINE;
    bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                  __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
    return avx512 ? SIMD_AVX512 : SIMD_AVX2;
#else
    return SIMD_BASELINE;
#endif
}

static enum simd_level choose_level(void) {
    enum simd_level widest = widest_level();
    const char *wanted = getenv("GPUBATCH_SIMD");
    for (enum simd_level level = SIMD_BASELINE; wanted && level < widest; level++)
        if (strcmp(wanted, simd_level_name(level)) == 0)
            return level;
    return widest;
}

enum simd_level simd_level(void) {
    static atomic_int chosen = -1;
    int level = atomic_load_explicit(&chosen, memory_order_relaxed);
    if (level < 0) {
        level = (int)choose_level();
        atomic_store_explicit(&chosen, level, memory_order_relaxed);
    }
    return (enum simd_level)level;
}
