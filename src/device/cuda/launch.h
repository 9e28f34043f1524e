// This module puts one launch of a pass on a CUDA stream: it sizes the grid, and binds the kernel's
// arguments to a chunk.
#ifndef GPUBATCH_DEVICE_CUDA_LAUNCH_H
#define GPUBATCH_DEVICE_CUDA_LAUNCH_H

#include "device/binding.h"
#include "device/cuda/calls.h"
#include "device/survey.h"

// A launch whose code is loaded on one GPU.
struct loaded_launch {
    const struct gpu *gpu;
    const struct launch *launch;
    CUmodule module;         // the gpu_resources own this
    CUfunction function;     // the kernel; set only for a fused launch
    int64_t resident_blocks; // how many of that kernel's blocks the GPU runs at once
};

// Fills the rest of `loaded` from its first three fields, and sets the kernels' local memory aside.
// Fails if the GPU cannot launch them.
enum status launch_prepare(struct loaded_launch *loaded, struct error *error);
// Enqueues the launch's kernels for the binding's chunk, and returns without waiting.
enum status launch_enqueue(const struct loaded_launch *loaded, const struct binding *binding,
                           cudaStream_t stream, struct error *error);

#endif
