// This header turns the failure of a CUDA call into an error. It also holds the few functions of
// the driver API that we need, for which the runtime API has no equal before CUDA 12.8.
#ifndef GPUBATCH_DEVICE_CUDA_CALLS_H
#define GPUBATCH_DEVICE_CUDA_CALLS_H

#include <cuda.h>
#include <cuda_runtime_api.h>

#include "base/error.h"
#include "device/visibility.h"

// The driver's functions. cuda_driver_load fills this table, and the survey calls that.
extern struct cuda_driver {
    __typeof__(cuGetErrorName) *cuGetErrorName;
    __typeof__(cuGetErrorString) *cuGetErrorString;
    __typeof__(cuDeviceGet) *cuDeviceGet;
    // The driver hands out its second version, which knows MIG, to CUDA 11.4 and later.
    __typeof__(cuDeviceGetUuid) *cuDeviceGetUuid;
    __typeof__(cuModuleLoadData) *cuModuleLoadData;
    __typeof__(cuModuleUnload) *cuModuleUnload;
    __typeof__(cuModuleGetFunction) *cuModuleGetFunction;
    __typeof__(cuFuncGetAttribute) *cuFuncGetAttribute;
    __typeof__(cuLaunchKernel) *cuLaunchKernel;
    __typeof__(cuOccupancyMaxActiveBlocksPerMultiprocessor)
        *cuOccupancyMaxActiveBlocksPerMultiprocessor;
} cuda_driver;

enum status cuda_driver_load(struct error *error);

enum {
    NO_ORDINAL = -1
};

// These macros make a call of the runtime or the driver. A failure is STATUS_FAILED, and its
// message names the GPU and the call. Its cause tells a fault from a lack of memory, a busy GPU and
// a refused request. With NO_ORDINAL, for a call that concerns no one GPU, it is CAUSE_OTHER.
#define CUDA(ordinal, error, call, ...) cuda_check_runtime(call(__VA_ARGS__), #call, ordinal, error)
#define DRIVER(ordinal, error, call, ...)                                                          \
    cuda_check_driver(cuda_driver.call(__VA_ARGS__), #call, ordinal, error)

enum status cuda_check_runtime(cudaError_t result, const char *call, int ordinal,
                               struct error *error);
enum status cuda_check_driver(CUresult result, const char *call, int ordinal, struct error *error);

// Makes a GPU the calling thread's current one. It waits a moment for a busy one: in exclusive
// mode, the driver may still be freeing it from a process of ours that has just ended.
enum status cuda_choose_device(int ordinal, struct error *error);

#endif
