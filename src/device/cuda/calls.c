#include "device/cuda/calls.h"

#include <stddef.h>
#include <string.h>

#include "base/label.h"
#include "base/text.h"

struct cuda_driver cuda_driver;

static enum status fail_call(const char *call, int ordinal, const char *name, const char *meaning,
                             struct error *error) {
    struct label device =
        ordinal == NO_ORDINAL ? label_format("CUDA") : label_format("device %d", ordinal);
    return fail_because(error, ordinal == NO_ORDINAL ? CAUSE_OTHER : CAUSE_GPU_FAULT,
                        "%s: %s failed: %s (%s)", device.text, call, meaning, name);
}

enum status cuda_check_runtime(cudaError_t result, const char *call, int ordinal,
                               struct error *error) {
    if (result == cudaSuccess)
        return STATUS_OK;
    return fail_call(call, ordinal, cudaGetErrorName(result), cudaGetErrorString(result), error);
}

enum status cuda_check_driver(CUresult result, const char *call, int ordinal, struct error *error) {
    if (result == CUDA_SUCCESS)
        return STATUS_OK;
    const char *name = NULL, *meaning = NULL;
    cuda_driver.cuGetErrorName(result, &name);
    cuda_driver.cuGetErrorString(result, &meaning);
    return fail_call(call, ordinal, name ? name : "unknown", meaning ? meaning : "error", error);
}

static enum status find_entry(const char *name, void **function, struct error *error) {
#if CUDART_VERSION >= 13000
    return CUDA(NO_ORDINAL, error, cudaGetDriverEntryPointByVersion, name, function, 12000,
                cudaEnableDefault, NULL);
#else
    return CUDA(NO_ORDINAL, error, cudaGetDriverEntryPoint, name, function, cudaEnableDefault,
                NULL);
#endif
}

#define ENTRY(name)                                                                                \
    { #name, offsetof(struct cuda_driver, name) }

enum status cuda_driver_load(struct error *error) {
    static const struct {
        const char *name;
        size_t offset;
    } entries[] = {
        ENTRY(cuGetErrorName),
        ENTRY(cuGetErrorString),
        ENTRY(cuModuleLoadData),
        ENTRY(cuModuleUnload),
        ENTRY(cuModuleGetFunction),
        ENTRY(cuLaunchKernel),
        ENTRY(cuOccupancyMaxActiveBlocksPerMultiprocessor),
    };
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        void *function = NULL;
        TRY(find_entry(entries[i].name, &function, error));
        if (!function)
            return fail(error, STATUS_FAILED, "CUDA: the driver has no %s", entries[i].name);
        memcpy((char *)&cuda_driver + entries[i].offset, &function, sizeof function);
    }
    return STATUS_OK;
}
