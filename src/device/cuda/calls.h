// Checked CUDA calls, and the few driver functions that the runtime has no equal of before 12.8.
#ifndef GPUBATCH_DEVICE_CUDA_CALLS_H
#define GPUBATCH_DEVICE_CUDA_CALLS_H

#include <cuda.h>
#include <cuda_runtime_api.h>

#include "base/error.h"

// Filled by cuda_driver_load, which the survey calls.
extern struct cuda_driver {
    __typeof__(cuGetErrorName) *cuGetErrorName;
    __typeof__(cuGetErrorString) *cuGetErrorString;
    __typeof__(cuModuleLoadData) *cuModuleLoadData;
    __typeof__(cuModuleUnload) *cuModuleUnload;
    __typeof__(cuModuleGetFunction) *cuModuleGetFunction;
    __typeof__(cuLaunchKernel) *cuLaunchKernel;
    __typeof__(cuOccupancyMaxActiveBlocksPerMultiprocessor)
        *cuOccupancyMaxActiveBlocksPerMultiprocessor;
} cuda_driver;

enum status cuda_driver_load(struct error *error);

enum {
    NO_ORDINAL = -1
};

// A failure is STATUS_FAILED, and names the device and the call.
#define CUDA(ordinal, error, call, ...) cuda_check_runtime(call(__VA_ARGS__), #call, ordinal, error)
#define DRIVER(ordinal, error, call, ...)                                                          \
    cuda_check_driver(cuda_driver.call(__VA_ARGS__), #call, ordinal, error)

enum status cuda_check_runtime(cudaError_t result, const char *call, int ordinal,
                               struct error *error);
enum status cuda_check_driver(CUresult result, const char *call, int ordinal, struct error *error);

#endif
