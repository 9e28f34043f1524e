// This file finds the GPUs through CUDA, or the reason why there are none to use.
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "device/cuda/backend.h"
#include "device/cuda/calls.h"
#include "device/cuda/compiler.h"

// Writes the survey's `problem` if `result` means that the machine has no usable GPU. Returns false
// for a success, and for any other failure.
static bool explain_absence(struct gpu_survey *survey, cudaError_t result) {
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
    return problem[0] != '\0';
}

static void write_uuid(const cudaUUID_t *uuid, struct gpu *gpu) {
    struct label text = {"GPU"};
    for (int i = 0; i < 16; i++) {
        bool starts_group = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
        text = label_format("%s%s%02x", text.text, starts_group ? "-" : "",
                            (unsigned char)uuid->bytes[i]);
    }
    snprintf(gpu->uuid, sizeof gpu->uuid, "%.40s", text.text);
}

static enum status describe(int ordinal, struct gpu *gpu, struct error *error) {
    struct cudaDeviceProp properties;
    TRY(CUDA(ordinal, error, cudaGetDeviceProperties, &properties, ordinal));
    *gpu = (struct gpu){
        .ordinal = ordinal,
        .architecture = 10 * properties.major + properties.minor,
        .memory = (int64_t)properties.totalGlobalMem,
        .shared_memory_per_block = (int64_t)properties.sharedMemPerBlock,
        .level_2_cache = properties.l2CacheSize,
        .multiprocessors = properties.multiProcessorCount,
        .warp_size = properties.warpSize,
        .copy_engines = properties.asyncEngineCount,
        .memory_bus_bits = properties.memoryBusWidth,
        .threads_per_block = properties.maxThreadsPerBlock,
        .threads_per_multiprocessor = properties.maxThreadsPerMultiProcessor,
    };
    snprintf(gpu->name, sizeof gpu->name, "%s", properties.name);
    write_uuid(&properties.uuid, gpu);
    gpu->node = numa_node_of(label_format("%04x:%02x:%02x.0", properties.pciDomainID,
                                          properties.pciBusID, properties.pciDeviceID)
                                 .text);
    memcpy(gpu->block_limits, properties.maxThreadsDim, sizeof gpu->block_limits);
    memcpy(gpu->grid_limits, properties.maxGridSize, sizeof gpu->grid_limits);
    return STATUS_OK;
}

static void *load_compiler(void *error) {
    compiler_load(error);
    return NULL;
}

// Starts the driver, and loads NVRTC meanwhile: on an H100's host they take 110 ms and 8 ms. The
// loader opens one library at a time, so the driver's goes first.
static enum status start_driver(struct gpu_survey *survey, struct error *no_compiler,
                                struct error *error) {
    pthread_t loader;
    bool beside = dlopen("libcuda.so.1", RTLD_NOW) &&
                  pthread_create(&loader, NULL, load_compiler, no_compiler) == 0;
    enum status status = CUDA(NO_ORDINAL, error, cudaDriverGetVersion, &survey->driver_version);
    if (beside)
        pthread_join(loader, NULL);
    else
        load_compiler(no_compiler);
    if (no_compiler->status == STATUS_OK)
        survey->compiler_version = compiler_version();
    return status;
}

enum status cuda_survey(struct gpu_survey *survey, struct error *error) {
    *survey = (struct gpu_survey){.runtime_version = CUDART_VERSION};
    // Each hardware queue takes time to set up and tear down. On an H100 an empty process took
    // 0.38 s with the default of 8 and 0.26 s with 2, which overlap copies and kernels as well.
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "2", 0);
    struct error no_compiler = {0};
    TRY(start_driver(survey, &no_compiler, error));
    int count = 0;
    cudaError_t result = cudaGetDeviceCount(&count);
    if (explain_absence(survey, result == cudaSuccess && count == 0 ? cudaErrorNoDevice : result))
        return STATUS_OK;
    TRY(cuda_check_runtime(result, "cudaGetDeviceCount", NO_ORDINAL, error));
    for (; survey->count < count && survey->count < MAX_GPUS; survey->count++)
        TRY(describe(survey->count, &survey->gpus[survey->count], error));
    if (no_compiler.status != STATUS_OK)
        snprintf(survey->problem, sizeof survey->problem, "%.1000s", no_compiler.message);
    return cuda_driver_load(error);
}

enum status cuda_read_clocks(const struct gpu *gpu, int *core, int *memory, struct error *error) {
    int ordinal = gpu->ordinal;
    TRY(CUDA(ordinal, error, cudaDeviceGetAttribute, core, cudaDevAttrClockRate, ordinal));
    return CUDA(ordinal, error, cudaDeviceGetAttribute, memory, cudaDevAttrMemoryClockRate,
                ordinal);
}
