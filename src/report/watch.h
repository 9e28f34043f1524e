// A watch observes a run from outside: it shows the progress on standard error, and meters the
// GPUs' energy. One thread serves all watches, so starting or stopping one only takes a lock. The
// caller owns the watch, which borrows from the run until it is stopped.
#ifndef GPUBATCH_REPORT_WATCH_H
#define GPUBATCH_REPORT_WATCH_H

#include "report/energy.h"
#include "report/pace.h"

// The fields are private. A watch must not move between watch_start and watch_stop.
struct watch {
    struct watch *next;
    const struct machine *machine;
    const struct progress *progress;
    struct pace pace;
    double start, next_line, next_reading; // the last two are in seconds after `start`
    struct energy_reading first, last;
};

// Call these around run_plan, with its arguments. Several threads may each have a watch. Nothing
// here can fail a run: it then goes unwatched.
void watch_start(struct watch *watch, const struct run_request *request,
                 const struct outcome *outcome);
struct energy watch_stop(struct watch *watch);

#endif
