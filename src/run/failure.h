// A run's threads report their errors to one `struct failure`. The first report cancels the run, so
// that all work winds down, and the first of the gravest errors becomes the run's. Any thread may
// call these functions.
#ifndef GPUBATCH_RUN_FAILURE_H
#define GPUBATCH_RUN_FAILURE_H

#include <pthread.h>
#include <stdatomic.h>

#include "run/result.h"

struct failure {
    // Any error sets this. Threads may read both flags without the lock.
    atomic_bool cancelled;
    // The work so far must not be kept. A signal or a failing GPU does not set this, since it
    // leaves the committed chunks good.
    atomic_bool spoiled;
    pthread_mutex_t lock;  // guards the result's `error` and `gpu_failed`
    struct result *result; // borrowed
};

void failure_start(struct failure *failure, struct result *result);
void failure_free(struct failure *failure);

// Cancels the run if `error` is set, and otherwise does nothing.
void failure_report(struct failure *failure, const struct error *error);

// Returns whether the run is cancelled. This is also where a run notices a signal.
bool failure_poll(struct failure *failure);
// These two return the run's error so far, and its status.
struct error failure_error(struct failure *failure);
enum status failure_status(struct failure *failure);
// Keeps the result's error as it is, for a process that is about to end while its threads still
// run. A thread that then reports an error or asks for the status waits for ever.
void failure_freeze(struct failure *failure);

#endif
