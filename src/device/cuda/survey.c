// This file finds the GPUs through CUDA, or the reason why there are none to use.
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "device/cuda/backend.h"
#include "device/cuda/calls.h"
#include "device/cuda/compiler.h"

static const char *cure_for_start(cudaError_t result) {
    switch (result) {
    case cudaErrorSystemNotReady:
        return "a server with NVSwitch needs the service nvidia-fabricmanager running, in the "
               "driver's own version";
    case cudaErrorInvalidDevice:
        return "a GPU may have failed, or be named twice in CUDA_VISIBLE_DEVICES; name only sound "
               "ones there, by the UUIDs of `nvidia-smi -L`";
    case cudaErrorUnknown:
        return "reload the kernel module nvidia_uvm, or reboot; a container needs /dev/nvidia-uvm";
    case cudaErrorMemoryAllocation:
        return "CUDA reserves much address space, so lift any `ulimit -v`";
    case cudaErrorMpsConnectionFailed:
    case cudaErrorMpsRpcFailure:
    case cudaErrorMpsServerNotReady:
        return "check the MPS daemon, and CUDA_MPS_PIPE_DIRECTORY";
    default:
        return "check `nvidia-smi`, and `dmesg` for lines with NVRM; a reboot often helps";
    }
}

// Writes the survey's `problem` for a `result` of cudaGetDeviceCount that is no success.
static void explain_absence(struct gpu_survey *survey, cudaError_t result) {
    char *problem = survey->problem;
    size_t size = sizeof survey->problem;
    if (result == cudaErrorStubLibrary)
        snprintf(
            problem, size,
            "no NVIDIA driver: the libcuda.so.1 that was found is the toolkit's stub; take its "
            "`stubs` folder off LD_LIBRARY_PATH");
    else if (result == cudaErrorInsufficientDriver && survey->driver_version == 0)
        snprintf(
            problem, size,
            "no NVIDIA driver (libcuda.so.1 was not found); if this machine has a GPU, install "
            "the package nvidia-driver and reboot, or add the driver's folder to "
            "LD_LIBRARY_PATH");
    else if (result == cudaErrorInsufficientDriver || result == cudaErrorCompatNotSupportedOnDevice)
        snprintf(problem, size,
                 "the driver (CUDA %s) is older than this program's runtime (CUDA %s); upgrade the "
                 "package nvidia-driver, or let `make run` rebuild with a runtime that suits it",
                 format_cuda_version(survey->driver_version).text,
                 format_cuda_version(survey->runtime_version).text);
    else if (result == cudaErrorSystemDriverMismatch)
        snprintf(problem, size,
                 "the driver's library and its kernel module differ, as they do after an upgrade; "
                 "reboot");
    else if (result == cudaErrorNoDevice)
        snprintf(problem, size,
                 "no GPU: the driver is installed but shows none; check `nvidia-smi` and "
                 "CUDA_VISIBLE_DEVICES, and start a container with its GPUs");
    survey->driver_failed = problem[0] == '\0';
    if (survey->driver_failed)
        snprintf(problem, size, "CUDA cannot start: cudaGetDeviceCount failed: %s (%s, %d); %s",
                 cudaGetErrorString(result), cudaGetErrorName(result), (int)result,
                 cure_for_start(result));
}

static void write_uuid(const char *prefix, const cudaUUID_t *uuid, struct gpu *gpu) {
    struct label text = label_format("%s", prefix);
    for (int i = 0; i < 16; i++) {
        bool starts_group = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
        text = label_format("%s%s%02x", text.text, starts_group ? "-" : "",
                            (unsigned char)uuid->bytes[i]);
    }
    snprintf(gpu->uuid, sizeof gpu->uuid, "%.40s", text.text);
}

static void copy_properties(int ordinal, const struct cudaDeviceProp *properties, struct gpu *gpu) {
    *gpu = (struct gpu){
        .ordinal = ordinal,
        .architecture = 10 * properties->major + properties->minor,
        .integrated = properties->integrated != 0,
        .memory = (int64_t)properties->totalGlobalMem,
        .shared_memory_per_block = (int64_t)properties->sharedMemPerBlock,
        .level_2_cache = properties->l2CacheSize,
        .multiprocessors = properties->multiProcessorCount,
        .warp_size = properties->warpSize,
        .copy_engines = properties->asyncEngineCount,
        .memory_bus_bits = properties->memoryBusWidth,
        .threads_per_block = properties->maxThreadsPerBlock,
        .threads_per_multiprocessor = properties->maxThreadsPerMultiProcessor,
    };
    snprintf(gpu->name, sizeof gpu->name, "%s", properties->name);
    gpu->node = numa_node_of(label_format("%04x:%02x:%02x.0", properties->pciDomainID,
                                          properties->pciBusID, properties->pciDeviceID)
                                 .text);
    memcpy(gpu->block_limits, properties->maxThreadsDim, sizeof gpu->block_limits);
    memcpy(gpu->grid_limits, properties->maxGridSize, sizeof gpu->grid_limits);
}

static enum status read_uuid(int ordinal, CUuuid *uuid, struct error *error) {
    CUdevice device = 0;
    TRY(DRIVER(NO_ORDINAL, error, cuDeviceGet, &device, ordinal));
    return DRIVER(NO_ORDINAL, error, cuDeviceGetUuid, uuid, device);
}

// Fills as much of `gpu` as CUDA tells, so that even one that fails can be named.
static enum status describe(int ordinal, struct gpu *gpu, struct error *error) {
    *gpu = (struct gpu){.ordinal = ordinal};
    CUuuid uuid;
    bool has_uuid = read_uuid(ordinal, &uuid, error) == STATUS_OK;
    if (has_uuid)
        write_uuid("GPU", &uuid, gpu);
    struct cudaDeviceProp properties;
    TRY(CUDA(NO_ORDINAL, error, cudaGetDeviceProperties, &properties, ordinal));
    copy_properties(ordinal, &properties, gpu);
    // A MIG instance has its profile in its name, and its properties may hold its parent's UUID.
    bool is_instance = strstr(properties.name, " MIG ") ||
                       (has_uuid && memcmp(uuid.bytes, properties.uuid.bytes, sizeof uuid) != 0);
    write_uuid(is_instance && has_uuid ? "MIG" : "GPU", has_uuid ? &uuid : &properties.uuid, gpu);
    return error->status;
}

// Describes a GPU, and returns whether it can be used. `oldest` is the compiler's lowest target.
static bool examine(int ordinal, int oldest, struct gpu *gpu) {
    struct error error = {0};
    if (describe(ordinal, gpu, &error) == STATUS_OK && gpu->architecture < oldest)
        fail(&error, STATUS_FAILED,
             "compute capability %d.%d is too old (7.0 and 7.2 need a build with CUDA 12)",
             gpu->architecture / 10, gpu->architecture % 10);
    if (error.status != STATUS_OK)
        snprintf(gpu->problem, sizeof gpu->problem, "device %d (%.47s) is left out: %.300s",
                 device_number(ordinal), gpu->uuid[0] ? gpu->uuid : "UUID unknown", error.message);
    return error.status == STATUS_OK;
}

static void *load_compiler(void *error) {
    compiler_load(error);
    return NULL;
}

// Starts the driver, and loads NVRTC meanwhile: on an H100's host they take 110 ms and 8 ms. The
// loader opens one library at a time, so the driver's goes first.
static void start_driver(struct gpu_survey *survey, struct error *no_compiler) {
    pthread_t loader;
    bool beside = dlopen("libcuda.so.1", RTLD_NOW) &&
                  pthread_create(&loader, NULL, load_compiler, no_compiler) == 0;
    // Whatever makes this fail also makes cudaGetDeviceCount fail, which is explained.
    if (cudaDriverGetVersion(&survey->driver_version) != cudaSuccess)
        survey->driver_version = 0;
    if (beside)
        pthread_join(loader, NULL);
    else
        load_compiler(no_compiler);
    if (no_compiler->status == STATUS_OK)
        survey->compiler_version = compiler_version();
}

static void examine_all(struct gpu_survey *survey, int count) {
    int oldest = 0, newest = 0, usable = 0;
    if (survey->compiler_version)
        compiler_architectures(&oldest, &newest);
    for (; survey->count < count && survey->count < MAX_GPUS; survey->count++)
        usable += examine(survey->count, oldest, &survey->gpus[survey->count]);
    if (usable == 0)
        snprintf(survey->problem, sizeof survey->problem, "every GPU is left out; %.399s",
                 survey->gpus[0].problem);
}

void cuda_survey(struct gpu_survey *survey) {
    *survey = (struct gpu_survey){.runtime_version = CUDART_VERSION};
    // Each hardware queue takes time to set up and tear down. On an H100 an empty process took
    // 0.38 s with the default of 8 and 0.26 s with 2, which overlap copies and kernels as well.
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "2", 0);
    struct error no_compiler = {0}, no_entry = {0};
    start_driver(survey, &no_compiler);
    int count = 0;
    cudaError_t result = cudaGetDeviceCount(&count);
    if (result != cudaSuccess || count == 0) {
        explain_absence(survey, result == cudaSuccess ? cudaErrorNoDevice : result);
        return;
    }
    survey->driver_failed = cuda_driver_load(&no_entry) != STATUS_OK;
    if (survey->driver_failed) {
        snprintf(survey->problem, sizeof survey->problem, "%.900s; reinstall or upgrade the driver",
                 no_entry.message);
        return;
    }
    examine_all(survey, count);
    if (no_compiler.status != STATUS_OK)
        snprintf(survey->problem, sizeof survey->problem, "%.1000s", no_compiler.message);
}

enum status cuda_read_clocks(const struct gpu *gpu, int *core, int *memory, struct error *error) {
    int ordinal = gpu->ordinal;
    TRY(CUDA(ordinal, error, cudaDeviceGetAttribute, core, cudaDevAttrClockRate, ordinal));
    return CUDA(ordinal, error, cudaDeviceGetAttribute, memory, cudaDevAttrMemoryClockRate,
                ordinal);
}
