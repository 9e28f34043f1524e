// A compilation builds a plan's GPU kernels on the pool, while the run reads its first data and the
// GPUs' contexts start.
#ifndef GPUBATCH_RUN_COMPILATION_H
#define GPUBATCH_RUN_COMPILATION_H

#include "run/context.h"

// A compilation starts zeroed, and must not move.
struct compilation {
    const struct run_context *run;
    struct device_plan *device_plan; // owned; NULL if the run needs no kernels
    struct task task;
};

// Starts compiling, if the run has GPUs or `keep` names a folder for the kernels' sources. A kernel
// that fails to compile is reported to the run's failure.
enum status compilation_start(struct compilation *compilation, const struct run_context *run,
                              const char *keep, struct error *error);
// Waits until all kernels are built. Any thread may call this.
void compilation_wait(struct compilation *compilation);
// Appends a line for each kernel that was kept, and frees the kernels. Wait for them first. A
// second call does nothing.
void compilation_free(struct compilation *compilation, struct text *report);

#endif
