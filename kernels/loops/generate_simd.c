// The loops of the generators.
#include "kernels/loops/builds.h"
#include "kernels/random.h"

struct request {
    uint64_t seed, largest;
    int64_t first_group;
    size_t groups;
};

// Each of these is inlined with its generator, which lets it vectorise.
PORTABLE void each_i64(void (*generate)(uint64_t, uint64_t, int64_t, int64_t *),
                       struct request request, int64_t *result) {
    for (size_t i = 0; i < request.groups; i++)
        generate(request.seed, request.largest, request.first_group + (int64_t)i, result + 4 * i);
}

PORTABLE void each_u32(void (*generate)(uint64_t, uint64_t, int64_t, uint32_t *),
                       struct request request, uint32_t *result) {
    for (size_t i = 0; i < request.groups; i++)
        generate(request.seed, request.largest, request.first_group + (int64_t)i, result + 4 * i);
}

PORTABLE void each_u64(void (*generate)(uint64_t, uint64_t, int64_t, uint64_t *),
                       struct request request, uint64_t *result) {
    for (size_t i = 0; i < request.groups; i++)
        generate(request.seed, request.largest, request.first_group + (int64_t)i, result + 4 * i);
}

PORTABLE void each_f32(void (*generate)(uint64_t, uint64_t, int64_t, float *),
                       struct request request, float *result) {
    for (size_t i = 0; i < request.groups; i++)
        generate(request.seed, request.largest, request.first_group + (int64_t)i, result + 4 * i);
}

PORTABLE void each_f64(void (*generate)(uint64_t, uint64_t, int64_t, double *),
                       struct request request, double *result) {
    for (size_t i = 0; i < request.groups; i++)
        generate(request.seed, request.largest, request.first_group + (int64_t)i, result + 4 * i);
}

void SIMD_NAME(generate_loop)(const struct generator *generator, enum dtype dtype, void *result,
                              int64_t first_group, size_t groups) {
    struct request request = {generator->seed, generator->largest, first_group, groups};
    switch (generator->kind) {
    case GENERATOR_INDEX:
        each_i64(generate_index_i64, request, result);
        break;
    case GENERATOR_BITS:
        each_u32(generate_bits_u32, request, result);
        break;
    case GENERATOR_INTEGERS:
        if (request.largest >> 32 == 0)
            each_u64(generate_narrow_integers, request, result);
        else
            each_u64(generate_wide_integers, request, result);
        break;
    case GENERATOR_UNIFORM:
        if (dtype == DTYPE_FLOAT32)
            each_f32(generate_uniform_f32, request, result);
        else
            each_f64(generate_uniform_f64, request, result);
        break;
    case GENERATOR_NORMAL:
        if (dtype == DTYPE_FLOAT32)
            each_f32(generate_normal_f32, request, result);
        else
            each_f64(generate_normal_f64, request, result);
        break;
    }
}
