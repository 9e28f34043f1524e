// A run's context points to the parts that last as long as the run. run.c owns them all and sets
// the pointers before any work; the other files only borrow the context, and never change it. Each
// part guards its own state. What is shorter-lived is in current_pass.h and epoch.h.
#ifndef GPUBATCH_RUN_CONTEXT_H
#define GPUBATCH_RUN_CONTEXT_H

#include "base/threads/pool.h"
#include "run/failure.h"
#include "run/progress.h"
#include "run/statistics.h"
#include "store/arrays/array_store.h"
#include "store/outputs.h"

struct run_context {
    const struct plan *plan;
    const struct machine *machine;
    struct validation validation;
    uint64_t series_draw; // a random number that picks the checked pass of each series (routine.h)

    struct failure *failure;
    struct notices notices;
    struct progress *progress;
    struct statistics *statistics;

    struct array_store *arrays;
    struct outputs *outputs;

    struct pool *pool; // NULL in a run without GPUs, whose tasks then run on the calling thread
    struct compilation *compilation;
    struct watchdog *watchdog; // NULL in a run without GPUs or without a time limit
};

#endif
