// This is the engine of `gpubatch devices`: it lists the GPUs that the settings select, and tests
// them. The supervisor owns the listing, which outlives a process that a failing GPU has spoilt.
#ifndef GPUBATCH_BATCH_DEVICES_H
#define GPUBATCH_BATCH_DEVICES_H

#include "batch/request.h"
#include "machine/machine.h"

struct listed_gpu {
    const struct gpu *gpu;
    int core_clock, memory_clock; // kHz
    struct error test;            // why its test failed, if it did
};

// These are the devices that a command lists. The struct points into itself, so it must not move.
struct devices {
    struct machine machine;           // its survey is filled, even if only the CPU is selected
    struct listed_gpu gpus[MAX_GPUS]; // in the order of their numbers
    int gpu_count;
    int tested; // how many of the GPUs have had their test
};

// Lists the selected GPUs, or those that exist if `auto` found none that it can use. With `tests`,
// it lists only usable ones, runs a built-in job on each, and checks every chunk against the CPU
// path. Call this before any thread starts.
enum status devices_list(const struct devices **listing, const struct batch_request *request,
                         bool tests, struct error *error);

#endif
