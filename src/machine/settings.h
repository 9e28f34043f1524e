// The settings say how a run uses the machine. No setting changes a result.
#ifndef GPUBATCH_MACHINE_SETTINGS_H
#define GPUBATCH_MACHINE_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "device/device.h"
#include "device/visibility.h"

#define MAX_DEVICE_ENTRIES 64

// Exclusions say what a command has stopped using, in a process that follows a GPU's fault. CUDA
// does not see those GPUs there, and the settings' `devices` leave them out.
struct exclusions {
    struct dropped_gpu {
        struct gpu_identity gpu;
        char cause[512];
    } dropped[MAX_GPUS];
    int count;
    const bool *idle_ranks; // for each rank, whether it has no device left and so takes no rows
};

struct settings {
    // This is "auto", "gpu", or entries that are each "cpu" or an ordinal, with commas and no
    // spaces.
    const char *devices;
    struct place devices_place;          // where a config file sets `devices`, if one does
    const struct exclusions *exclusions; // may be NULL
    int64_t chunk_size, host_memory, device_memory; // bytes; 0 lets the program choose
    int threads, streams;                           // 0 lets the program choose
    double checkpoint, gpu_timeout;                 // seconds
    double price_per_hour;                          // negative if none is given
    bool fresh;
    const char *logs;
    const char *scratch;      // the folder for what does not fit in memory, or NULL for the default
    const char *keep_kernels; // the folder that keeps generated source and PTX, or NULL
    bool overrides_validation;
    struct validation validation;
};

#endif
