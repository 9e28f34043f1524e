// The interpreter runs a fused launch on the CPU. It takes a cache-sized block of elements at a
// time, and runs each instruction over the block as one SIMD loop. The caller owns all the memory.
#ifndef GPUBATCH_DEVICE_CPU_INTERPRETER_H
#define GPUBATCH_DEVICE_CPU_INTERPRETER_H

#include <stdatomic.h>

#include "device/binding.h"

// Runs the launch for the binding's chunk. `workspace` must have the pass's `cpu_bytes`. Once
// `abandon` is set, this returns early with its work unfinished.
void interpreter_run(const struct binding *binding, const struct launch *launch, char *workspace,
                     const atomic_bool *abandon);

#endif
