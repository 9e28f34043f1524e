// NVRTC's interface over the host compiler.
#include <cuda.h>
#include <nvrtc.h>
#include <stdlib.h>
#include <string.h>

#include "../module_abi.h"
#include "compile.h"

static const int architectures[] = {75, 80, 86, 89, 90, 100, 120};

struct _nvrtcProgram {
    struct bytes object, log;
    bool ptx_only;
    size_t source_count;
    struct source sources[];
};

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

nvrtcResult nvrtcDestroyProgram(nvrtcProgram *prog) {
    nvrtcProgram program = *prog;
    if (!program)
        return NVRTC_ERROR_INVALID_PROGRAM;
    for (size_t i = 0; i < program->source_count; i++) {
        free(program->sources[i].name);
        free(program->sources[i].text);
    }
    free(program->object.data);
    free(program->log.data);
    free(program);
    *prog = NULL;
    return NVRTC_SUCCESS;
}

static bool add_source(nvrtcProgram program, const char *name, const char *text) {
    struct source *source = &program->sources[program->source_count++];
    *source = (struct source){strdup(name), strdup(text)};
    return source->name && source->text;
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram *prog, const char *src, const char *name,
                               int numHeaders, const char *const *headers,
                               const char *const *includeNames) {
    *prog = calloc(1, sizeof **prog + ((size_t)numHeaders + 1) * sizeof(struct source));
    // The name is only a label, so it must not lead out of the scratch folder.
    bool copied = *prog && add_source(*prog, name && *name ? basename(name) : "program.cu", src);
    for (int i = 0; copied && i < numHeaders; i++)
        copied = add_source(*prog, includeNames[i], headers[i]);
    if (copied)
        return NVRTC_SUCCESS;
    nvrtcDestroyProgram(prog);
    return NVRTC_ERROR_OUT_OF_MEMORY;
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

nvrtcResult nvrtcCompileProgram(nvrtcProgram prog, int numOptions, const char *const *options) {
    int real = chosen_architecture("--gpu-architecture=sm_", numOptions, options);
    int virtual = chosen_architecture("--gpu-architecture=compute_", numOptions, options);
    struct compilation compilation = {prog->sources, prog->source_count, options,
                                      (size_t)numOptions, real ? real : virtual};
    prog->ptx_only = !real;
    if (!compilation.architecture)
        return NVRTC_ERROR_INVALID_OPTION;
    return compile_for_host(&compilation, &prog->object, &prog->log) ? NVRTC_SUCCESS
                                                                     : NVRTC_ERROR_COMPILATION;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram prog, size_t *logSizeRet) {
    *logSizeRet = prog->log.size + 1;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetProgramLog(nvrtcProgram prog, char *log) {
    memcpy(log, prog->log.data ? prog->log.data : "", prog->log.size + 1);
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram prog, size_t *cubinSizeRet) {
    *cubinSizeRet = prog->ptx_only ? 0 : prog->object.size;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram prog, char *cubin) {
    if (!prog->object.data || prog->ptx_only)
        return NVRTC_ERROR_INVALID_PROGRAM;
    memcpy(cubin, prog->object.data, prog->object.size);
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetPTXSize(nvrtcProgram prog, size_t *ptxSizeRet) {
    *ptxSizeRet = sizeof SIM_PTX_HEADER + 2 * prog->object.size;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetPTX(nvrtcProgram prog, char *ptx) {
    ptx = stpcpy(ptx, SIM_PTX_HEADER);
    for (size_t i = 0; i < prog->object.size; i++) {
        *ptx++ = (char)('a' + ((unsigned char)prog->object.data[i] >> 4));
        *ptx++ = (char)('a' + (prog->object.data[i] & 15));
    }
    *ptx = '\0';
    return NVRTC_SUCCESS;
}
