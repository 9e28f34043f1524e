// A shutdown ends the process while its threads are still at work: when a step does not heed a
// signal, or a library is about to exit. Checkpoints and hidden files stay as after a kill, but
// hooks first put on record what happened, and a step that must not be cut short is waited for.
// Any thread may call these functions. Once a shutdown has begun, none of them returns.
#ifndef GPUBATCH_BASE_THREADS_SHUTDOWN_H
#define GPUBATCH_BASE_THREADS_SHUTDOWN_H

#include "base/error.h"

// The caller owns a hook, sets its first two fields, and keeps it in place until it is removed.
struct shutdown_hook {
    // This is called on the thread that shuts down, newest hook first. It returns the exit status:
    // `status`, or a graver one. It must not call the functions below.
    enum status (*run)(void *context, const struct error *cause, enum status status);
    void *context;
    struct shutdown_hook *older;
};

void shutdown_add_hook(struct shutdown_hook *hook);
// Removes the hook, if it has been added.
void shutdown_remove_hook(struct shutdown_hook *hook);

// No shutdown begins between a call of the first and one of the second. Such spans may nest.
void shutdown_postpone(void);
void shutdown_allow(void);
bool shutdown_is_postponed(void);

// Waits until nothing postpones it, runs the hooks, and exits.
_Noreturn void shutdown_now(const struct error *cause);

#endif
