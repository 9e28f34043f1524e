// libnvrtc-sim.so stands in for NVRTC, and compiles kernels for the host.
#include <cuda.h>
#include <nvrtc.h>
#include <stdlib.h>
#include <string.h>

#include "../module_abi.h"
#include "compile.h"

static const int architectures[] = {75, 80, 86, 89, 90, 100, 120};

// No real NVRTC has such a minor version, and it differs between variants and preludes, so a cache
// keyed by the version never mixes their cubins.
nvrtcResult nvrtcVersion(int *major, int *minor) {
    *major = CUDA_VERSION / 1000;
    *minor = 1000 + (int)(compiler_fingerprint() % 999000);
    return NVRTC_SUCCESS;
}

const char *nvrtcGetErrorString(nvrtcResult result) {
    switch (result) {
    case NVRTC_SUCCESS:
        return "NVRTC_SUCCESS";
    case NVRTC_ERROR_OUT_OF_MEMORY:
        return "NVRTC_ERROR_OUT_OF_MEMORY";
    case NVRTC_ERROR_INVALID_OPTION:
        return "NVRTC_ERROR_INVALID_OPTION";
    case NVRTC_ERROR_COMPILATION:
        return "NVRTC_ERROR_COMPILATION";
    default:
        return "NVRTC_ERROR_INVALID_PROGRAM";
    }
}

nvrtcResult nvrtcGetNumSupportedArchs(int *numArchs) {
    *numArchs = sizeof architectures / sizeof *architectures;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetSupportedArchs(int *supportedArchs) {
    memcpy(supportedArchs, architectures, sizeof architectures);
    return NVRTC_SUCCESS;
}

// Returns 0 unless the options name a supported architecture.
static int chosen_architecture(const char *prefix, int count, const char *const *options) {
    long chosen = 0;
    for (int i = 0; i < count; i++) {
        if (strncmp(options[i], prefix, strlen(prefix)) == 0)
            chosen = strtol(options[i] + strlen(prefix), NULL, 10);
    }
    for (size_t i = 0; i < sizeof architectures / sizeof *architectures; i++) {
        if (architectures[i] == chosen)
            return architectures[i];
    }
    return 0;
}

static bool write_ptx(const struct bytes *cubin, struct bytes *ptx) {
    ptx->data = calloc(sizeof SIM_PTX_HEADER + 2 * cubin->size, 1);
    if (!ptx->data)
        return false;
    char *at = stpcpy(ptx->data, SIM_PTX_HEADER);
    for (size_t i = 0; i < cubin->size; i++) {
        *at++ = (char)('a' + ((unsigned char)cubin->data[i] >> 4));
        *at++ = (char)('a' + (cubin->data[i] & 15));
    }
    ptx->size = (size_t)(at - ptx->data);
    return true;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram prog, int numOptions, const char *const *options) {
    int real = chosen_architecture("--gpu-architecture=sm_", numOptions, options);
    int virtual = chosen_architecture("--gpu-architecture=compute_", numOptions, options);
    struct compilation compilation = {prog->sources, prog->source_count, options,
                                      (size_t)numOptions, real ? real : virtual};
    if (!compilation.architecture)
        return NVRTC_ERROR_INVALID_OPTION;
    if (!compile_for_host(&compilation, prog->results))
        return NVRTC_ERROR_COMPILATION;
    free(prog->results[RESULT_PTX].data);
    if (!write_ptx(&prog->results[RESULT_CUBIN], &prog->results[RESULT_PTX]))
        return NVRTC_ERROR_OUT_OF_MEMORY;
    if (!real) // a virtual architecture gives only PTX
        prog->results[RESULT_CUBIN].size = 0;
    return NVRTC_SUCCESS;
}
