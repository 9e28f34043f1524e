// Hands out the driver's functions by name.
#include <cuda.h>
#include <string.h>

#include "sim.h"

#define NAMED(function) #function, (void (*)(void))(function)

static const struct {
    const char *name;
    void (*function)(void);
} entry_points[] = {
    {NAMED(cuDeviceGet)},         {NAMED(cuDeviceGetUuid)},
    {NAMED(cuModuleLoadData)},    {NAMED(cuModuleUnload)},
    {NAMED(cuModuleGetFunction)}, {NAMED(cuFuncGetAttribute)},
    {NAMED(cuLaunchKernel)},      {NAMED(cuOccupancyMaxActiveBlocksPerMultiprocessor)},
    {NAMED(cuGetErrorName)},      {NAMED(cuGetErrorString)},
};

static cudaError_t find_entry_point(const char *call, const char *name, void **function,
                                    enum cudaDriverEntryPointQueryResult *status) {
    sim_enter(call);
    cudaError_t error = sim_outcome(NULL);
    if (error)
        return sim_leave(error);
    for (size_t i = 0; i < COUNT_OF(entry_points); i++) {
        if (strcmp(entry_points[i].name, name) != 0)
            continue;
        memcpy(function, &entry_points[i].function, sizeof *function);
        if (status)
            *status = cudaDriverEntryPointSuccess;
        return sim_leave(cudaSuccess);
    }
    sim_violation("the driver's %s is not simulated", name);
}

#if CUDART_VERSION >= 12050
cudaError_t cudaGetDriverEntryPointByVersion(const char *symbol, void **funcPtr,
                                             unsigned int cudaVersion, unsigned long long flags,
                                             enum cudaDriverEntryPointQueryResult *driverStatus) {
    (void)cudaVersion, (void)flags;
    return find_entry_point("cudaGetDriverEntryPointByVersion", symbol, funcPtr, driverStatus);
}
#endif

#if CUDART_VERSION < 13000
cudaError_t cudaGetDriverEntryPoint(const char *symbol, void **funcPtr, unsigned long long flags,
                                    enum cudaDriverEntryPointQueryResult *driverStatus) {
    (void)flags;
    return find_entry_point("cudaGetDriverEntryPoint", symbol, funcPtr, driverStatus);
}
#endif
