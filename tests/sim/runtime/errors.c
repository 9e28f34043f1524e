// The names and texts of the errors that the simulator returns. The runtime and the driver give
// these errors the same numbers.
#include <cuda.h>

#include "sim.h"

#define NAMED(error) error, #error

static const struct description {
    cudaError_t error;
    const char *name, *driver_name, *text;
} descriptions[] = {
    {NAMED(cudaSuccess), "CUDA_SUCCESS", "no error"},
    {NAMED(cudaErrorInvalidValue), "CUDA_ERROR_INVALID_VALUE", "invalid argument"},
    {NAMED(cudaErrorMemoryAllocation), "CUDA_ERROR_OUT_OF_MEMORY", "out of memory"},
    {NAMED(cudaErrorInsufficientDriver), "CUDA_ERROR_NOT_INITIALIZED",
     "CUDA driver version is insufficient for CUDA runtime version"},
    {NAMED(cudaErrorDevicesUnavailable), "CUDA_ERROR_DEVICE_UNAVAILABLE",
     "CUDA-capable device(s) is/are busy or unavailable"},
    {NAMED(cudaErrorNoDevice), "CUDA_ERROR_NO_DEVICE", "no CUDA-capable device is detected"},
    {NAMED(cudaErrorInvalidDevice), "CUDA_ERROR_INVALID_DEVICE", "invalid device ordinal"},
    {NAMED(cudaErrorInvalidKernelImage), "CUDA_ERROR_INVALID_IMAGE",
     "device kernel image is invalid"},
    {NAMED(cudaErrorNoKernelImageForDevice), "CUDA_ERROR_NO_BINARY_FOR_GPU",
     "no kernel image is available for execution on the device"},
    {NAMED(cudaErrorInvalidResourceHandle), "CUDA_ERROR_INVALID_HANDLE", "invalid resource handle"},
    {NAMED(cudaErrorSymbolNotFound), "CUDA_ERROR_NOT_FOUND", "named symbol not found"},
    {NAMED(cudaErrorNotReady), "CUDA_ERROR_NOT_READY", "device not ready"},
    {NAMED(cudaErrorIllegalAddress), "CUDA_ERROR_ILLEGAL_ADDRESS",
     "an illegal memory access was encountered"},
    {NAMED(cudaErrorLaunchOutOfResources), "CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES",
     "too many resources requested for launch"},
    {NAMED(cudaErrorLaunchFailure), "CUDA_ERROR_LAUNCH_FAILED", "unspecified launch failure"},
    {NAMED(cudaErrorSystemNotReady), "CUDA_ERROR_SYSTEM_NOT_READY", "system not yet initialized"},
    {NAMED(cudaErrorUnknown), "CUDA_ERROR_UNKNOWN", "unknown error"},
};

// The last row serves for any other number.
static const struct description *describe(int error) {
    size_t row = 0;
    while (row + 1 < COUNT_OF(descriptions) && (int)descriptions[row].error != error)
        row++;
    return &descriptions[row];
}

const char *cudaGetErrorName(cudaError_t error) {
    return describe((int)error)->name;
}

const char *cudaGetErrorString(cudaError_t error) {
    return describe((int)error)->text;
}

CUresult cuGetErrorName(CUresult error, const char **pStr) {
    *pStr = describe((int)error)->driver_name;
    return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char **pStr) {
    *pStr = describe((int)error)->text;
    return CUDA_SUCCESS;
}
