// The CPU path runs a launch's instructions over blocks of elements, one register a value. Reusing
// registers keeps a block's values in the first-level cache.
#ifndef GPUBATCH_PLAN_REGISTERS_H
#define GPUBATCH_PLAN_REGISTERS_H

#include "plan/plan.h"

enum {
    BLOCK_ELEMENTS = 512,
    // For the widest type, plus a cache line so that registers do not all share cache sets.
    REGISTER_BYTES = BLOCK_ELEMENTS * 16 + 64,
};

// Fills each instruction's `cpu_register` and the launch's `register_count`.
enum status registers_assign(struct launch *launch, struct error *error);

#endif
