// A launch's code on one GPU, and how it is put on a stream for a chunk.
#ifndef GPUBATCH_DEVICE_CUDA_LAUNCH_H
#define GPUBATCH_DEVICE_CUDA_LAUNCH_H

#include "device/binding.h"
#include "device/cuda/calls.h"
#include "device/survey.h"

struct loaded_launch {
    const struct gpu *gpu;
    const struct launch *launch;
    CUmodule module;         // borrowed
    CUfunction function;     // these two for a fused launch
    int64_t resident_blocks; // that the GPU runs at once
};

// Fills the rest of `loaded` from its first three fields.
enum status launch_prepare(struct loaded_launch *loaded, struct error *error);
enum status launch_enqueue(const struct loaded_launch *loaded, const struct binding *binding,
                           cudaStream_t stream, struct error *error);

#endif
