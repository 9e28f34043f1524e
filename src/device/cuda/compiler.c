#include "device/cuda/compiler.h"

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <nvrtc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/label.h"
#include "kernels/embedded.h"

// Before Volta the threads of a warp do not progress independently, which the kernels' locks need.
#define OLDEST_ARCHITECTURE 70

static struct nvrtc {
    __typeof__(nvrtcVersion) *nvrtcVersion;
    __typeof__(nvrtcGetErrorString) *nvrtcGetErrorString;
    __typeof__(nvrtcGetNumSupportedArchs) *nvrtcGetNumSupportedArchs;
    __typeof__(nvrtcGetSupportedArchs) *nvrtcGetSupportedArchs;
    __typeof__(nvrtcCreateProgram) *nvrtcCreateProgram;
    __typeof__(nvrtcCompileProgram) *nvrtcCompileProgram;
    __typeof__(nvrtcDestroyProgram) *nvrtcDestroyProgram;
    __typeof__(nvrtcGetProgramLogSize) *nvrtcGetProgramLogSize;
    __typeof__(nvrtcGetProgramLog) *nvrtcGetProgramLog;
    __typeof__(nvrtcGetCUBINSize) *nvrtcGetCUBINSize;
    __typeof__(nvrtcGetCUBIN) *nvrtcGetCUBIN;
    __typeof__(nvrtcGetPTXSize) *nvrtcGetPTXSize;
    __typeof__(nvrtcGetPTX) *nvrtcGetPTX;
    uint64_t identity;
    int version; // this stays 0 until everything is loaded
    int architectures[128], architecture_count;
} nvrtc;

#define SYMBOL(name)                                                                               \
    { #name, offsetof(struct nvrtc, name) }

static const struct {
    const char *name;
    size_t offset;
} symbols[] = {
    SYMBOL(nvrtcVersion),
    SYMBOL(nvrtcGetErrorString),
    SYMBOL(nvrtcGetNumSupportedArchs),
    SYMBOL(nvrtcGetSupportedArchs),
    SYMBOL(nvrtcCreateProgram),
    SYMBOL(nvrtcCompileProgram),
    SYMBOL(nvrtcDestroyProgram),
    SYMBOL(nvrtcGetProgramLog),
    SYMBOL(nvrtcGetProgramLogSize),
    SYMBOL(nvrtcGetCUBINSize),
    SYMBOL(nvrtcGetCUBIN),
    SYMBOL(nvrtcGetPTXSize),
    SYMBOL(nvrtcGetPTX),
};

// Every operation must round once, as IEEE-754 says and as the CPU path does.
static const char *const strict_options[] = {
    "--std=c++17",    "--fmad=false", "--ftz=false", "--prec-div=true", "--prec-sqrt=true",
#ifdef GPUBATCH_DEBUG
    "--device-debug",
#endif
};

static void *open_in(const char *folder, const char *subfolder, const char *name) {
    struct text path = {0};
    if (folder && folder[0])
        text_format(&path, "%s%s/%s", folder, subfolder, name);
    void *library = path.data && !path.failed ? dlopen(path.data, RTLD_NOW) : NULL;
    text_free(&path);
    return library;
}

// Searches the usual places for NVRTC. It skips major versions later than the runtime's, whose code
// the driver might refuse.
static void *open_library(void) {
    void *library = NULL;
    for (int major = CUDART_VERSION / 1000; major >= 12 && !library; major--) {
        struct label name = label_format("libnvrtc.so.%d", major);
        library = open_in(GPUBATCH_CUDA_LIBRARY_DIR, "", name.text);
        library = library ? library : dlopen(name.text, RTLD_NOW);
        library = library ? library : open_in(getenv("CUDA_HOME"), "/lib64", name.text);
        library = library ? library : open_in(getenv("CONDA_PREFIX"), "/lib", name.text);
        library = library ? library : open_in("/usr/local/cuda", "/lib64", name.text);
        library = library ? library : open_in("/opt/cuda", "/lib64", name.text);
    }
    return library;
}

// Opens the library of built-ins that lies beside NVRTC. NVRTC asks for it by name alone, which
// fails outside the library path unless it is open already.
static void open_builtins(int major, int minor) {
    Dl_info found;
    void *symbol = NULL;
    memcpy(&symbol, &nvrtc.nvrtcVersion, sizeof symbol);
    const char *slash = dladdr(symbol, &found) ? strrchr(found.dli_fname, '/') : NULL;
    if (!slash)
        return;
    struct text folder = {0};
    text_append(&folder, found.dli_fname, (size_t)(slash - found.dli_fname));
    open_in(folder.data, "", label_format("libnvrtc-builtins.so.%d.%d", major, minor).text);
    text_free(&folder);
}

static enum status check(nvrtcResult result, const char *call, struct error *error) {
    if (result == NVRTC_SUCCESS)
        return STATUS_OK;
    return fail(error, STATUS_FAILED, "NVRTC: %s failed: %s", call,
                nvrtc.nvrtcGetErrorString(result));
}

#define NVRTC(error, call, ...) check(nvrtc.call(__VA_ARGS__), #call, error)

static uint64_t hash_identity(int version) {
    uint64_t hash = (uint64_t)version;
    for (size_t i = 0; i < COUNT_OF(strict_options); i++)
        hash = XXH3_64bits_withSeed(strict_options[i], strlen(strict_options[i]), hash);
    for (size_t i = 0; i < embedded_file_count; i++)
        hash = XXH3_64bits_withSeed(embedded_files[i].text, strlen(embedded_files[i].text), hash);
    return hash;
}

static enum status load(struct error *error) {
    const char *named = getenv("GPUBATCH_NVRTC");
    void *library = named && named[0] ? dlopen(named, RTLD_NOW) : open_library();
    if (!library && named && named[0])
        return fail(error, STATUS_FAILED, "no NVRTC: GPUBATCH_NVRTC is set, but %s", dlerror());
    if (!library)
        return fail(error, STATUS_FAILED,
                    "no NVRTC (libnvrtc.so.%d was not found); install the package cuda-nvrtc, as "
                    "`make run` does, and put its folder on LD_LIBRARY_PATH or name the file in "
                    "GPUBATCH_NVRTC",
                    CUDART_VERSION / 1000);
    for (size_t i = 0; i < COUNT_OF(symbols); i++) {
        void *function = dlsym(library, symbols[i].name);
        if (!function)
            return fail(
                error, STATUS_FAILED,
                "no NVRTC: the library lacks %s; install the package cuda-nvrtc, 12 or later",
                symbols[i].name);
        memcpy((char *)&nvrtc + symbols[i].offset, &function, sizeof function);
    }
    int major = 0, minor = 0, count = 0;
    TRY(NVRTC(error, nvrtcVersion, &major, &minor));
    TRY(NVRTC(error, nvrtcGetNumSupportedArchs, &count));
    if (count < 1 || count > (int)COUNT_OF(nvrtc.architectures))
        return fail(error, STATUS_FAILED, "NVRTC reports %d architectures", count);
    TRY(NVRTC(error, nvrtcGetSupportedArchs, nvrtc.architectures));
    open_builtins(major, minor);
    nvrtc.architecture_count = count;
    nvrtc.version = 1000 * major + 10 * minor;
    nvrtc.identity = hash_identity(nvrtc.version);
    return STATUS_OK;
}

enum status compiler_load(struct error *error) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    enum status status = nvrtc.version ? STATUS_OK : load(error);
    pthread_mutex_unlock(&lock);
    return status;
}

int compiler_version(void) {
    return nvrtc.version;
}

// NVRTC lists its architectures in ascending order.
void compiler_architectures(int *oldest, int *newest) {
    *oldest =
        nvrtc.architectures[0] > OLDEST_ARCHITECTURE ? nvrtc.architectures[0] : OLDEST_ARCHITECTURE;
    *newest = nvrtc.architectures[nvrtc.architecture_count - 1];
}

uint64_t compiler_identity(void) {
    return nvrtc.identity;
}

static enum status create_program(const char *source, nvrtcProgram *program, struct error *error) {
    const char **texts = calloc(2 * embedded_file_count, sizeof *texts);
    if (!texts)
        return fail_memory(error);
    const char **names = texts + embedded_file_count;
    for (size_t i = 0; i < embedded_file_count; i++) {
        texts[i] = embedded_files[i].text;
        names[i] = embedded_files[i].name;
    }
    enum status status = NVRTC(error, nvrtcCreateProgram, program, source, "job.cu",
                               (int)embedded_file_count, texts, names);
    free(texts);
    return status;
}

static enum status fetch(nvrtcProgram program, nvrtcResult (*get_size)(nvrtcProgram, size_t *),
                         nvrtcResult (*get)(nvrtcProgram, char *), struct text *text,
                         struct error *error) {
    size_t size = 0;
    TRY(check(get_size(program, &size), "fetching a result", error));
    char *data = calloc(size + 1, 1);
    if (!data)
        return fail_memory(error);
    *text = (struct text){.data = data, .length = size, .capacity = size + 1};
    return check(get(program, data), "fetching a result", error);
}

static enum status compile_program(nvrtcProgram program, int architecture, bool verbose,
                                   struct compiler_output *compiled, struct error *error) {
    int target = 0;
    for (int i = 0; i < nvrtc.architecture_count && nvrtc.architectures[i] <= architecture; i++)
        target = nvrtc.architectures[i];
    bool native = target == architecture;
    struct label target_option =
        label_format("--gpu-architecture=%s_%d", native ? "sm" : "compute", target);
    const char *options[COUNT_OF(strict_options) + 3] = {target_option.text};
    memcpy(&options[1], strict_options, sizeof strict_options);
    int count = 1 + (int)COUNT_OF(strict_options);
    if (verbose)
        options[count++] = "--ptxas-options=-v";
    // A hit in NVRTC's own cache would skip the assembler and its report.
    if (nvrtc.version >= 12090)
        options[count++] = "--no-cache";
    nvrtcResult result = nvrtc.nvrtcCompileProgram(program, count, options);
    TRY(fetch(program, nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog, &compiled->log,
              error));
    compiled->rejected = result == NVRTC_ERROR_COMPILATION;
    if (result != NVRTC_SUCCESS)
        return fail(error, STATUS_FAILED, "NVRTC: nvrtcCompileProgram failed: %s\n%s",
                    nvrtc.nvrtcGetErrorString(result), compiled->log.data);
    if (verbose)
        TRY(fetch(program, nvrtc.nvrtcGetPTXSize, nvrtc.nvrtcGetPTX, &compiled->ptx, error));
    return fetch(program, native ? nvrtc.nvrtcGetCUBINSize : nvrtc.nvrtcGetPTXSize,
                 native ? nvrtc.nvrtcGetCUBIN : nvrtc.nvrtcGetPTX, &compiled->image, error);
}

enum status compiler_compile(const char *source, int architecture, bool verbose,
                             struct compiler_output *compiled, struct error *error) {
    nvrtcProgram program = NULL;
    TRY(create_program(source, &program, error));
    compile_program(program, architecture, verbose, compiled, error);
    NVRTC(error, nvrtcDestroyProgram, &program);
    return error->status;
}

long compiler_reported(const char *report, const char *unit) {
    const char *found = strstr(report, unit);
    while (found && found > report && found[-1] >= '0' && found[-1] <= '9')
        found--;
    return found ? strtol(found, NULL, 10) : -1;
}
