// This file gives a fused launch's instructions their registers. The CPU path runs them over blocks
// of elements, with a register for each value, and reusing registers keeps a block in the
// first-level cache.
#ifndef GPUBATCH_PLAN_LOWERING_REGISTERS_H
#define GPUBATCH_PLAN_LOWERING_REGISTERS_H

#include "plan/program.h"

enum {
    BLOCK_ELEMENTS = 512,
    // A register has room for the widest type, plus a cache line so that registers do not all share
    // cache sets.
    REGISTER_BYTES = BLOCK_ELEMENTS * 16 + 64,
};

// Fills each instruction's `cpu_register` and the launch's `register_count`.
enum status registers_assign(struct launch *launch, struct error *error);

#endif
