// What `run` and `check` share: the jobs that the operands name, one after the other.
#ifndef GPUBATCH_CLI_BATCH_H
#define GPUBATCH_CLI_BATCH_H

#include "cli/options.h"
#include "cli/stale.h"
#include "run/machine.h"

struct batch {
    const struct options *options;
    // Resolved for the first job that is valid, so that a mistake in a job does not wait for CUDA.
    struct machine machine;
    bool resolved;
    struct error machine_error;
    struct stale_files stale;
};

// A job and its plan, as far as they came.
struct prepared_job {
    struct job job;
    struct validation validation;
    struct plan plan;
    bool planned;
    double machine_seconds; // spent on finding the devices
};

// Reads and plans a job, and prints its warnings. Call prepared_job_free either way.
enum status batch_prepare(struct batch *batch, const char *path, struct prepared_job *prepared,
                          struct error *error);
void prepared_job_free(struct prepared_job *prepared);

// Handles every job, whatever becomes of the others, and returns the status that matters most.
// A folder stands for its .yaml and .yml files, in natural order.
enum status batch_for_each(const struct options *options,
                           enum status (*handle)(struct batch *batch, const char *path));

#endif
