// This module switches between stacks, and is the part of the fibers that depends on the processor.
// The caller owns the stacks. A stack's top is aligned to 16 bytes.
#ifndef GPUBATCH_SIM_STACK_SWITCH_H
#define GPUBATCH_SIM_STACK_SWITCH_H

#include <stdint.h>
#include <ucontext.h>

// Stores this stack's pointer in `save`, and goes on from the pointer `load`. swapcontext would
// make a system call at every switch.
void sim_switch_stack(void **save, void *load);

// Returns a stack pointer from which sim_switch_stack enters `function`, which must not return.
void *sim_prepare_stack(uintptr_t *top, void (*function)(void));

// Makes a signal's handler return into `function`, on the stack that ends at `top`.
void sim_redirect_context(ucontext_t *context, const uintptr_t *top, void (*function)(void));

#endif
