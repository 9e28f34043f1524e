// A device plan is what the GPUs share in one run of a plan: its kernels, compiled for each
// architecture that runs it, and the copies of arrays that each GPU keeps between passes. The CPU
// path needs none. Whoever creates a device plan destroys it, after the devices that use it.
#ifndef GPUBATCH_DEVICE_DEVICE_PLAN_H
#define GPUBATCH_DEVICE_DEVICE_PLAN_H

#include "plan/plan.h"

struct device_plan;

// Says what to compile for.
struct compile_options {
    // Compute capabilities times ten. With none, the compiler's oldest and newest are taken.
    const int *architectures;
    int architecture_count;
    const char *keep; // a folder in which to leave each kernel's source and PTX, or NULL
};

// Lists the kernels of `plan`, which must outlive the result, but compiles nothing yet. Also frees
// what earlier runs left on the GPUs, if this plan needs the room.
enum status device_plan_create(struct device_plan **created, const struct plan *plan,
                               struct compile_options options, struct error *error);
// Frees the kernels and the GPUs' copies. Does nothing for NULL.
void device_plan_destroy(struct device_plan *plan);

int device_plan_kernel_count(const struct device_plan *plan);
// Compiles one kernel, or takes it from the cache. Threads may build different kernels at once.
enum status device_plan_build(struct device_plan *plan, int kernel, struct error *error);
// Appends a line for each kernel that was left in `keep`: its file, registers and spills.
void device_plan_describe(const struct device_plan *plan, struct text *report);

// Returns how many of these elements the GPU `ordinal` has kept from the passes before `program`'s
// pass.
int64_t device_plan_count_held(struct device_plan *plan, int ordinal,
                               const struct pass_program *program, const struct node *node,
                               struct span span);

#endif
