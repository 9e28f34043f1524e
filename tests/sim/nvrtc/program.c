#include "program.h"

#include <nvrtc.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

nvrtcResult nvrtcDestroyProgram(nvrtcProgram *prog) {
    nvrtcProgram program = *prog;
    if (!program)
        return NVRTC_ERROR_INVALID_PROGRAM;
    for (size_t i = 0; i < program->source_count; i++) {
        free(program->sources[i].name);
        free(program->sources[i].text);
    }
    for (int part = 0; part < RESULT_PARTS; part++)
        free(program->results[part].data);
    free(program);
    *prog = NULL;
    return NVRTC_SUCCESS;
}

static bool add_source(nvrtcProgram program, const char *name, const char *text) {
    struct source *source = &program->sources[program->source_count++];
    *source = (struct source){.name = strdup(name), .text = strdup(text)};
    return source->name && source->text;
}

static bool has_header(nvrtcProgram program, const char *name) {
    for (size_t i = 1; i < program->source_count; i++)
        if (strcmp(program->sources[i].name, name) == 0)
            return true;
    return false;
}

// Says whether the header's file name ends a string or an #include's brackets anywhere in `text`.
static bool names_header(const char *text, const char *header) {
    const char *name = basename(header);
    for (const char *at = text; (at = strstr(at, name)); at++)
        if (at[strlen(name)] == '"' || at[strlen(name)] == '>')
            return true;
    return false;
}

// Keeps only the headers that the source names, directly or through other headers. The compiler
// sees no others, so it cannot read text that the cache's key leaves out.
nvrtcResult nvrtcCreateProgram(nvrtcProgram *prog, const char *src, const char *name,
                               int numHeaders, const char *const *headers,
                               const char *const *includeNames) {
    nvrtcProgram program =
        calloc(1, sizeof *program + ((size_t)numHeaders + 1) * sizeof(struct source));
    *prog = program;
    // The name is only a label, so it must not lead out of the scratch folder.
    bool copied =
        program && add_source(program, name && *name ? basename(name) : "program.cu", src);
    for (size_t next = 0; copied && next < program->source_count; next++)
        for (int i = 0; copied && i < numHeaders; i++)
            if (!has_header(program, includeNames[i]) &&
                names_header(program->sources[next].text, includeNames[i]))
                copied = add_source(program, includeNames[i], headers[i]);
    if (copied)
        return NVRTC_SUCCESS;
    nvrtcDestroyProgram(prog);
    return NVRTC_ERROR_OUT_OF_MEMORY;
}

static nvrtcResult copy_text(const struct bytes *text, char *to) {
    memcpy(to, text->data ? text->data : "", text->size + 1);
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram prog, size_t *logSizeRet) {
    *logSizeRet = prog->results[RESULT_LOG].size + 1;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetProgramLog(nvrtcProgram prog, char *log) {
    return copy_text(&prog->results[RESULT_LOG], log);
}

nvrtcResult nvrtcGetPTXSize(nvrtcProgram prog, size_t *ptxSizeRet) {
    *ptxSizeRet = prog->results[RESULT_PTX].size + 1;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetPTX(nvrtcProgram prog, char *ptx) {
    return copy_text(&prog->results[RESULT_PTX], ptx);
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram prog, size_t *cubinSizeRet) {
    *cubinSizeRet = prog->results[RESULT_CUBIN].size;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram prog, char *cubin) {
    const struct bytes *image = &prog->results[RESULT_CUBIN];
    if (!image->size)
        return NVRTC_ERROR_INVALID_PROGRAM;
    memcpy(cubin, image->data, image->size);
    return NVRTC_SUCCESS;
}
