// The CUDA source of a fused launch: only the job's own lines, around what kernels/ defines.
// It holds no param, seed, offset or row count, so changing those compiles nothing.
#ifndef GPUBATCH_DEVICE_CUDA_CODEGEN_H
#define GPUBATCH_DEVICE_CUDA_CODEGEN_H

#include "plan/plan.h"

#define FUSED_KERNEL "fused"
#define FUSED_THREADS 256

// The consecutive elements that a thread takes at a time.
int codegen_lanes(const struct launch *launch);
void codegen_write_source(const struct pass *pass, const struct launch *launch,
                          struct text *source);

#endif
