// Runs a kernel: one block at a time, each thread on a fiber, both in shuffled order. A thread runs
// until it meets a barrier or a shuffle, and the threads freed last run first, so a warp gets as
// far ahead of the others as the kernel lets it.
#ifndef GPUBATCH_SIM_RUNTIME_GRID_H
#define GPUBATCH_SIM_RUNTIME_GRID_H

#include "../module_abi.h"
#include "sim.h"

struct launch {
    const char *name;
    struct sim_module *module;
    const struct sim_kernel *kernel;
    void **arguments;
    struct sim_index grid_size, block_size;
};

// Returns the error that a GPU would give if the kernel crashes or traps.
cudaError_t sim_run_grid(const struct launch *launch, const struct device *device);

#endif
