// The crash guard runs a routine whose code is not trusted, and turns its crash into an error, so
// that the run can end in good order. It owns the process's handlers for the signals of a crash;
// a signal from any other code takes the course that it would have taken without them.
#ifndef GPUBATCH_DEVICE_CPU_CRASH_GUARD_H
#define GPUBATCH_DEVICE_CPU_CRASH_GUARD_H

#include "plan/plan.h"

// Installs the handlers, once in a process. This must come before the first crash_guard_run.
void crash_guard_install(void);

// Runs the node's routine, whose type has `name_unsafe_code`. A crash is STATUS_FAILED.
enum status crash_guard_run(const struct node *node, const struct routine_call *call,
                            struct error *error);

#endif
