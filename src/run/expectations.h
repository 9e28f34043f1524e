// This file judges a job's `expect` lines, once all passes have run.
#ifndef GPUBATCH_RUN_EXPECTATIONS_H
#define GPUBATCH_RUN_EXPECTATIONS_H

#include "job/job.h"
#include "store/arrays/array_store.h"

// Fails with STATUS_EXPECTATION_FAILED if any is false. The message has a line for each of those,
// as far as it has room.
enum status expectations_check(const struct job *job, const struct array_store *arrays,
                               struct error *error);

#endif
