// The CPU path of a fused launch: its instructions, run as SIMD loops over cache-sized blocks.
#ifndef GPUBATCH_DEVICE_CPU_INTERPRETER_H
#define GPUBATCH_DEVICE_CPU_INTERPRETER_H

#include <stdatomic.h>

#include "device/binding.h"

// `workspace` has the pass's `cpu_bytes`. Returns early, with its work unfinished, once `abandon`
// is set.
void interpreter_run(const struct binding *binding, const struct launch *launch, char *workspace,
                     const atomic_bool *abandon);

#endif
