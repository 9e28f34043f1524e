// This is the engine of `gpubatch devices`: it lists the GPUs that the settings select, and tests
// them. Nothing here needs freeing.
#ifndef GPUBATCH_BATCH_DEVICES_H
#define GPUBATCH_BATCH_DEVICES_H

#include "machine/machine.h"

// These are the devices that a command lists. The struct points into itself, so it must not move.
struct devices {
    struct machine machine;           // its survey is filled, even if only the CPU is selected
    const struct gpu *gpus[MAX_GPUS]; // the listed GPUs, in the order of their numbers
    int gpu_count;
};

// Lists the selected GPUs. If `auto` found none that it can use, this lists those that exist,
// unless `only_usable` is set.
enum status devices_list(struct devices *devices, const struct settings *settings, bool only_usable,
                         struct error *error);

// Runs a built-in job on one GPU, and checks every chunk against the CPU path.
enum status devices_test_gpu(const struct gpu *gpu, struct settings settings, struct error *error);

#endif
