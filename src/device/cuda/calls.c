#include "device/cuda/calls.h"

#include <stddef.h>
#include <string.h>
#include <unistd.h>

#include "base/label.h"
#include "base/text.h"

#define BUSY_TRIES 10
#define BUSY_MICROSECONDS 100000

struct cuda_driver cuda_driver;

static const char launch_cure[] =
    "; a user's kernel may need a smaller `block`, or fewer local and shared arrays";
static const char code_cure[] = "; upgrade the driver, or use an NVRTC that is no newer than it";
static const char busy_cure[] = "; `nvidia-smi` shows the GPU's compute mode and who is using it";

// These errors leave the GPU and its context sound. Any other counts as a fault, as do all that
// driver_types.h calls fatal to the process. The runtime and the driver number them alike.
static const struct error_class {
    cudaError_t code;
    enum cause cause;
    const char *cure; // ends the message
} error_classes[] = {
    {cudaErrorMemoryAllocation, CAUSE_GPU_MEMORY, "; `nvidia-smi` shows who is using the memory"},
    {cudaErrorDevicesUnavailable, CAUSE_GPU_BUSY, busy_cure},
    {cudaErrorDeviceAlreadyInUse, CAUSE_GPU_BUSY, busy_cure},
    {cudaErrorMpsMaxClientsReached, CAUSE_GPU_BUSY, busy_cure},
    {cudaErrorMpsMaxConnectionsReached, CAUSE_GPU_BUSY, busy_cure},
    {cudaErrorInvalidValue, CAUSE_GPU_REFUSAL, ""},
    {cudaErrorInvalidConfiguration, CAUSE_GPU_REFUSAL, launch_cure},
    {cudaErrorLaunchOutOfResources, CAUSE_GPU_REFUSAL, launch_cure},
    {cudaErrorInvalidClusterSize, CAUSE_GPU_REFUSAL, "; take __cluster_dims__ off the kernel"},
    {cudaErrorSymbolNotFound, CAUSE_GPU_REFUSAL, ""},
    {cudaErrorInvalidKernelImage, CAUSE_GPU_REFUSAL, code_cure},
    {cudaErrorNoKernelImageForDevice, CAUSE_GPU_REFUSAL, code_cure},
    {cudaErrorInvalidPtx, CAUSE_GPU_REFUSAL, code_cure},
    {cudaErrorUnsupportedPtxVersion, CAUSE_GPU_REFUSAL, code_cure},
    {cudaErrorCallRequiresNewerDriver, CAUSE_GPU_REFUSAL, code_cure},
    {cudaErrorJitCompilerNotFound, CAUSE_GPU_REFUSAL,
     "; install the driver's libnvidia-ptxjitcompiler"},
    {cudaErrorJitCompilationDisabled, CAUSE_GPU_REFUSAL, "; unset CUDA_DISABLE_PTX_JIT"},
    {cudaErrorOperatingSystem, CAUSE_GPU_REFUSAL,
     "; check the limits that `ulimit -a` shows, and the rights to /dev/nvidia*"},
    {cudaErrorNotPermitted, CAUSE_GPU_REFUSAL, ""},
    {cudaErrorNotSupported, CAUSE_GPU_REFUSAL, ""},
    {cudaErrorHostMemoryAlreadyRegistered, CAUSE_GPU_REFUSAL, ""},
    {cudaErrorHostMemoryNotRegistered, CAUSE_GPU_REFUSAL, ""},
};

static struct error_class classify(int code) {
    for (size_t i = 0; i < COUNT_OF(error_classes); i++)
        if ((int)error_classes[i].code == code)
            return error_classes[i];
    return (struct error_class){.cause = CAUSE_GPU_FAULT, .cure = ""};
}

static enum status fail_call(const char *call, int ordinal, int code, const char *name,
                             const char *meaning, struct error *error) {
    if (ordinal == NO_ORDINAL)
        return fail(error, STATUS_FAILED, "CUDA: %s failed: %s (%s)", call, meaning, name);
    struct error_class class = classify(code);
    return fail_because(error, class.cause, "device %d: %s failed: %s (%s)%s",
                        device_number(ordinal), call, meaning, name, class.cure);
}

enum status cuda_check_runtime(cudaError_t result, const char *call, int ordinal,
                               struct error *error) {
    if (result == cudaSuccess)
        return STATUS_OK;
    return fail_call(call, ordinal, (int)result, cudaGetErrorName(result),
                     cudaGetErrorString(result), error);
}

enum status cuda_check_driver(CUresult result, const char *call, int ordinal, struct error *error) {
    if (result == CUDA_SUCCESS)
        return STATUS_OK;
    const char *name = NULL, *meaning = NULL;
    cuda_driver.cuGetErrorName(result, &name);
    cuda_driver.cuGetErrorString(result, &meaning);
    return fail_call(call, ordinal, (int)result, name ? name : "unknown",
                     meaning ? meaning : "error", error);
}

enum status cuda_choose_device(int ordinal, struct error *error) {
    cudaError_t result = cudaSetDevice(ordinal);
    for (int i = 1; i < BUSY_TRIES && classify((int)result).cause == CAUSE_GPU_BUSY; i++) {
        usleep(BUSY_MICROSECONDS);
        result = cudaSetDevice(ordinal);
    }
    return cuda_check_runtime(result, "cudaSetDevice", ordinal, error);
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
        ENTRY(cuGetErrorName),      ENTRY(cuGetErrorString),
        ENTRY(cuDeviceGet),         ENTRY(cuDeviceGetUuid),
        ENTRY(cuModuleLoadData),    ENTRY(cuModuleUnload),
        ENTRY(cuModuleGetFunction), ENTRY(cuFuncGetAttribute),
        ENTRY(cuLaunchKernel),      ENTRY(cuOccupancyMaxActiveBlocksPerMultiprocessor),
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
