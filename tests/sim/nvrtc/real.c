// libnvrtc-cached.so puts the test cache in front of the real NVRTC. It is linked with that
// library, which answers the calls that are not defined here or in program.c.
#include <dlfcn.h>
#include <nvrtc.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "cache.h"

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

// NVRTC's version number leaves out its patch level, so its file's size and time stand for it.
static bool add_compiler(XXH128_hash_t *key) {
    Dl_info library;
    struct stat file;
    if (!dladdr(dlsym(RTLD_NEXT, "nvrtcVersion"), &library) || stat(library.dli_fname, &file) != 0)
        return false;
    char identity[64];
    snprintf(identity, sizeof identity, "NVRTC %ld %ld", file.st_size, file.st_mtime);
    test_cache_add(key, identity);
    return true;
}

static nvrtcResult create_real(nvrtcProgram program, nvrtcProgram *real) {
    size_t count = program->source_count;
    const char *names[count], *texts[count];
    for (size_t i = 0; i < count; i++) {
        names[i] = program->sources[i].name;
        texts[i] = program->sources[i].text;
    }
    return REAL(nvrtcCreateProgram)(real, program->sources[0].text, program->sources[0].name,
                                    (int)count - 1, texts + 1, names + 1);
}

static bool fetch_results(nvrtcProgram real, struct bytes results[RESULT_PARTS]) {
    const struct {
        nvrtcResult (*get_size)(nvrtcProgram, size_t *), (*get)(nvrtcProgram, char *);
    } calls[RESULT_PARTS] = {
        [RESULT_LOG] = {.get_size = REAL(nvrtcGetProgramLogSize), .get = REAL(nvrtcGetProgramLog)},
        [RESULT_CUBIN] = {.get_size = REAL(nvrtcGetCUBINSize), .get = REAL(nvrtcGetCUBIN)},
        [RESULT_PTX] = {.get_size = REAL(nvrtcGetPTXSize), .get = REAL(nvrtcGetPTX)},
    };
    for (int part = 0; part < RESULT_PARTS; part++) {
        size_t size = 0;
        if (calls[part].get_size(real, &size) != NVRTC_SUCCESS)
            return false;
        if (size == 0)
            continue;
        results[part].data = calloc(size + 1, 1);
        if (!results[part].data || calls[part].get(real, results[part].data) != NVRTC_SUCCESS)
            return false;
        results[part].size = part == RESULT_CUBIN ? size : size - 1;
    }
    return true;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram prog, int numOptions, const char *const *options) {
    XXH128_hash_t key = {0};
    if (!add_compiler(&key))
        return NVRTC_ERROR_INTERNAL_ERROR;
    for (int i = 0; i < numOptions; i++)
        test_cache_add(&key, options[i]);
    for (size_t i = 0; i < prog->source_count; i++) {
        test_cache_add(&key, prog->sources[i].name);
        test_cache_add(&key, prog->sources[i].text);
    }
    if (test_cache_load(key, prog->results))
        return NVRTC_SUCCESS;

    nvrtcProgram real = NULL;
    nvrtcResult result = create_real(prog, &real);
    if (result != NVRTC_SUCCESS)
        return result;
    result = REAL(nvrtcCompileProgram)(real, numOptions, options);
    if (!fetch_results(real, prog->results) && result == NVRTC_SUCCESS)
        result = NVRTC_ERROR_INTERNAL_ERROR;
    if (result == NVRTC_SUCCESS)
        test_cache_store(key, prog->results);
    REAL(nvrtcDestroyProgram)(&real);
    return result;
}
