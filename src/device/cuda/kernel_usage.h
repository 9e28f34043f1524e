// A kernel's usage is what each of its threads takes of a GPU, which decides whether it can be
// launched there. The compiler's report gives it before a run, and the driver once it is loaded.
#ifndef GPUBATCH_DEVICE_CUDA_KERNEL_USAGE_H
#define GPUBATCH_DEVICE_CUDA_KERNEL_USAGE_H

#include "device/cuda/calls.h"
#include "device/cuda/compiler.h"
#include "device/survey.h"
#include "kernels/routine.h"

struct kernel_usage {
    int registers, local_bytes; // for each thread; 0 if unknown
    int most_threads;           // in a block, as the registers and __launch_bounds__ allow
};

// Returns what a verbose compilation tells of the kernel `name`. For a GPU that runs PTX it tells
// only the launch bounds.
struct kernel_usage kernel_usage_from_report(const struct compiler_output *compiled,
                                             const char *name);
// Asks the driver for the usage of a function of the thread's current GPU.
enum status kernel_usage_from_driver(CUfunction function, int ordinal, struct kernel_usage *usage,
                                     struct error *error);

// Fails with STATUS_INVALID, at `place`, if the GPU can never launch the kernel.
enum status kernel_usage_check(struct kernel_usage usage, const struct routine_kernel *kernel,
                               const struct gpu *gpu, struct place place, struct error *error);
// Sets the kernel's local memory aside on the thread's current GPU. A launch would do that too, but
// by then the slots may have taken the room.
enum status kernel_usage_reserve(struct kernel_usage usage, int ordinal, struct error *error);

#endif
