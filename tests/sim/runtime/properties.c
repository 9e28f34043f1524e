// The calls that describe the machine.
#include <cuda.h>
#include <stdio.h>
#include <string.h>

#include "driver.h"

#define PARENT_UUID_BYTE 0x40

// Neither version query fails on a real machine, even without a driver.
cudaError_t cudaDriverGetVersion(int *driverVersion) {
    *driverVersion = sim.driver_version;
    return cudaSuccess;
}

cudaError_t cudaRuntimeGetVersion(int *runtimeVersion) {
    *runtimeVersion = CUDART_VERSION;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count) {
    sim_enter("cudaGetDeviceCount");
    cudaError_t error = sim.count_error ? sim.count_error : sim_outcome(NULL);
    if (!error)
        *count = sim_visible_count();
    return sim_leave(error);
}

static int uuid_byte(const struct device *device) {
    return 0x50 + device->ordinal;
}

static struct cudaDeviceProp properties_of(const struct device *device) {
    struct cudaDeviceProp properties = {
        .totalGlobalMem = device->memory,
        .sharedMemPerBlock = SIM_SHARED_BYTES,
        .sharedMemPerMultiprocessor = SIM_SHARED_BYTES,
        .regsPerBlock = 65536,
        .warpSize = 32,
        .maxThreadsPerBlock = SIM_MAX_BLOCK_SIZE,
        .maxThreadsPerMultiProcessor = SIM_THREADS_PER_MULTIPROCESSOR,
        .maxThreadsDim = {1024, 1024, 64},
        .maxGridSize = {device->grid_blocks, 65535, 65535},
        .totalConstMem = 65536,
        .major = device->architecture / 10,
        .minor = device->architecture % 10,
        .multiProcessorCount = device->multiprocessors,
        .integrated = device->integrated,
        .concurrentKernels = 1,
        .pciBusID = 1 + device->ordinal,
        .asyncEngineCount = 2,
        .unifiedAddressing = 1,
        .memoryBusWidth = 256,
        .l2CacheSize = 1 << 20,
    };
    snprintf(properties.name, sizeof properties.name, "Simulated GPU%s",
             device->instance ? " MIG 1g.1gb" : "");
    memset(properties.uuid.bytes, device->instance ? PARENT_UUID_BYTE : uuid_byte(device),
           sizeof properties.uuid.bytes);
    return properties;
}

static int attribute_of(const struct device *device, enum cudaDeviceAttr attribute) {
    struct cudaDeviceProp properties = properties_of(device);
    const struct {
        enum cudaDeviceAttr attribute;
        int value;
    } rows[] = {
        {cudaDevAttrClockRate, (int)(device->speed * 1e6)},
        {cudaDevAttrMemoryClockRate, 1000000},
        {cudaDevAttrComputeMode, cudaComputeModeDefault},
        {cudaDevAttrKernelExecTimeout, 0},
        {cudaDevAttrGpuOverlap, 1},
        {cudaDevAttrEccEnabled, properties.ECCEnabled},
        {cudaDevAttrComputeCapabilityMajor, properties.major},
        {cudaDevAttrComputeCapabilityMinor, properties.minor},
        {cudaDevAttrMultiProcessorCount, properties.multiProcessorCount},
        {cudaDevAttrMaxThreadsPerBlock, properties.maxThreadsPerBlock},
        {cudaDevAttrMaxThreadsPerMultiProcessor, properties.maxThreadsPerMultiProcessor},
        {cudaDevAttrMaxSharedMemoryPerBlock, SIM_SHARED_BYTES},
        {cudaDevAttrWarpSize, properties.warpSize},
        {cudaDevAttrAsyncEngineCount, properties.asyncEngineCount},
        {cudaDevAttrGlobalMemoryBusWidth, properties.memoryBusWidth},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        if (rows[i].attribute == attribute)
            return rows[i].value;
    }
    sim_violation("device attribute %d is not simulated", (int)attribute);
}

static cudaError_t query_outcome(int ordinal) {
    const struct device *device = sim_visible_device(ordinal);
    cudaError_t error = sim_outcome(device);
    return error || device ? error : cudaErrorInvalidDevice;
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *prop, int device) {
    sim_enter("cudaGetDeviceProperties");
    cudaError_t error = query_outcome(device);
    if (!error && sim_visible_device(device)->mute)
        error = cudaErrorUnknown;
    if (!error)
        *prop = properties_of(sim_visible_device(device));
    return sim_leave(error);
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attr, int device) {
    sim_enter("cudaDeviceGetAttribute");
    cudaError_t error = query_outcome(device);
    if (!error)
        *value = attribute_of(sim_visible_device(device), attr);
    return sim_leave(error);
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
    sim_enter("cuDeviceGet");
    *device = ordinal;
    return (CUresult)sim_leave(query_outcome(ordinal));
}

// Unlike the properties, this gives a MIG instance's own UUID.
CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice dev) {
    sim_enter("cuDeviceGetUuid");
    cudaError_t error = query_outcome(dev);
    if (!error && sim_visible_device(dev)->mute > 1)
        error = cudaErrorUnknown;
    if (!error)
        memset(uuid->bytes, uuid_byte(sim_visible_device(dev)), sizeof uuid->bytes);
    return (CUresult)sim_leave(error);
}
