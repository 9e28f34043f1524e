// The code generator writes the CUDA source of a fused launch. It writes only the job's own lines,
// which call what kernels/ defines. The source holds no param, seed, offset or row count, so
// changing those compiles nothing.
#ifndef GPUBATCH_DEVICE_CUDA_CODEGEN_H
#define GPUBATCH_DEVICE_CUDA_CODEGEN_H

#include "plan/plan.h"

#define FUSED_KERNEL "fused"
#define FUSED_THREADS 256

// Returns the number of lanes: the consecutive elements that a thread takes at a time.
int codegen_lanes(const struct launch *launch);
// Appends the source of a kernel named FUSED_KERNEL, for blocks of FUSED_THREADS threads.
void codegen_write_source(const struct pass_program *program, const struct launch *launch,
                          struct text *source);

#endif
