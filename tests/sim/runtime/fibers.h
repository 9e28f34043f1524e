// Fibers: stacks that take turns on the calling thread, and whose crashes the process survives.
// Code that runs on one must be built without the thread sanitizer, which cannot follow a switch.
#ifndef GPUBATCH_SIM_RUNTIME_FIBERS_H
#define GPUBATCH_SIM_RUNTIME_FIBERS_H

#include <stdbool.h>

struct fiber;

struct crash {
    int signal; // 0 if there was none
    const void *address;
};

// Installs the signal handlers, once. They also report a host that touches device memory.
void sim_catch_crashes(void);

// Fibers exist only between these two calls; the second discards the unfinished ones.
void fibers_begin(void);
void fibers_end(void);

// A fiber that will run `function` when it is first resumed.
struct fiber *fiber_create(void (*function)(void));
// Runs a fiber until it yields or crashes. Returns false, and frees it, once its function returns.
bool fiber_resume(struct fiber *fiber, struct crash *crash);
void fiber_yield(void);

#endif
