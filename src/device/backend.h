// A back end is the table of functions behind the public headers of src/device. There are two: the
// CPU path, and one for GPUs. Only src/device includes this header.
#ifndef GPUBATCH_DEVICE_BACKEND_H
#define GPUBATCH_DEVICE_BACKEND_H

#include "device/device.h"

// A back end's own kind of device plan starts with this.
struct device_plan {
    const struct backend *backend;
    int kernel_count;
};

// backend.c calls each function for the public one of a like name, whose comment applies. A back
// end leaves out those that cannot be reached, such as all on plans if it never creates one.
struct backend {
    void (*survey)(struct gpu_survey *survey);
    enum status (*read_clocks)(const struct gpu *gpu, int *core, int *memory, struct error *error);
    enum status (*probe)(int ordinal, struct error *error);
    struct device *(*create_device)(const struct device_setup *setup);
    // Compiles a routine's source into the cache, to find its mistakes before a run. It fails at
    // `place` if `gpu` cannot launch the routine's first kernel. Without a `gpu` it takes the
    // newest architecture, which has the most intrinsics. If the machine has no compiler it does
    // nothing, and a back end that can never have one leaves it out.
    enum status (*check_source)(const struct routine *routine, const struct gpu *gpu,
                                struct place place, struct error *error);

    enum status (*create_plan)(struct device_plan **created, const struct plan *plan,
                               struct compile_options options, struct error *error);
    void (*destroy_plan)(struct device_plan *plan);
    enum status (*build_kernel)(struct device_plan *plan, int kernel, struct error *error);
    void (*describe_plan)(const struct device_plan *plan, struct text *report);
    int64_t (*count_held)(struct device_plan *plan, int ordinal, const struct pass_program *program,
                          const struct node *node, struct span span);
};

extern const struct backend cpu_backend;
// This is CUDA's. In a build without the toolkit it is no_cuda.c's, which finds no GPU.
extern const struct backend gpu_backend;

#endif
