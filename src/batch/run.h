// This is the engine of `gpubatch run`: it runs every point of every job file of a request, and
// leaves a record of each.
#ifndef GPUBATCH_BATCH_RUN_H
#define GPUBATCH_BATCH_RUN_H

#include "batch/request.h"

// Runs the request's jobs, reports through its callbacks, and returns the gravest status of the
// runs. Call it before any thread starts: a request that may use GPUs is put under the supervisor,
// and the call then returns in each process that the supervisor starts.
enum status batch_run(const struct batch_request *request);

#endif
