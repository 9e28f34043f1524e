// A small CUDA program that makes one mistake on request, to show that the simulator catches it.
#ifndef GPUBATCH_SIM_PROBE_PROBE_H
#define GPUBATCH_SIM_PROBE_PROBE_H

#include <cuda.h>
#include <cuda_runtime_api.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define SLOT_WORDS 1024
#define SLOT_BYTES (SLOT_WORDS * sizeof(int))
#define CHECK(call) check((int)(call), #call)

// A slot has one of each kind of CUDA resource, all on one device.
struct slot {
    int ordinal;
    cudaStream_t stream;
    cudaEvent_t event;
    int *device;
    int host[SLOT_WORDS];
    CUmodule module;
};

// Prints the name of an error and the call that returned it.
void check(int error, const char *call);

// Each of these makes the slot's device current.
void open_slot(struct slot *slot, int ordinal);
void close_slot(struct slot *slot);

void upload(struct slot *slot);
void download(struct slot *slot);

// Compiles `source` for sm_90 and loads it into the slot. Returns the kernel named `probe`, or
// NULL.
CUfunction load_kernel(struct slot *slot, const char *source);

// Runs a scenario on slots of devices 0 and 1, with device 0 current. Returns 0 if there is none.
int run_scenario(const char *name, struct slot *first, struct slot *second);

#endif
