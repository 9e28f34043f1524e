// What `run` and `check` share: the job files that the operands name, one after the other.
#ifndef GPUBATCH_BATCH_BATCH_H
#define GPUBATCH_BATCH_BATCH_H

#include <stdatomic.h>

#include "batch/stale_files.h"
#include "cli/options.h"
#include "machine/machine.h"

// Set `options` and `context`, and zero the rest.
struct batch {
    const struct options *options;
    void *context; // the command's own
    // Resolved for the first job that is valid, so that a mistake in a job does not wait for CUDA.
    struct machine machine;
    bool resolved;
    struct error machine_error;
    struct stale_files stale;
    bool unfinished;    // a run was interrupted, or never started
    atomic_bool halted; // no further run starts; any thread may set it
};

// A job and its plan, as far as they came.
struct prepared_job {
    struct job job;
    struct validation validation;
    struct plan plan;
    bool planned;
    double machine_seconds; // spent on finding the devices
};

// The steps to a plan, in order. Call prepared_job_free however far they came.
enum status batch_open(const struct batch *batch, const struct sweep *sweep, size_t point,
                       struct prepared_job *prepared, struct error *error);
enum status batch_find_devices(struct batch *batch, struct prepared_job *prepared,
                               struct error *error);
// Plans for `*machine`. If that is a part of the batch's and too small, it becomes the whole.
enum status batch_plan(const struct batch *batch, const struct machine **machine,
                       struct prepared_job *prepared, struct error *error);
// The last part of batch_plan.
enum status compile_user_kernels(const struct machine *machine, struct job *job,
                                 struct error *error);
void prepared_job_free(struct prepared_job *prepared);

// Prints the job's warnings that are not yet in `told`, which lives in `arena`.
void print_new_warnings(const struct job *job, struct hash_table *reported, struct arena *arena);
// As terminal_print_failure, but names a sweep's point too.
enum status print_point_failure(const struct job *job, const struct error *error);

// The one that a command with both exits with.
enum status batch_graver_status(enum status a, enum status b);
bool batch_is_stopping(const struct batch *batch); // it is interrupted or halted
bool is_folder(const char *path);

// Handles every job file, whatever becomes of the others, and returns the gravest status. A folder
// stands for its .yaml and .yml files, in natural order.
typedef enum status sweep_handler(struct batch *batch, const struct sweep *sweep);
enum status batch_for_each(struct batch *batch, sweep_handler *handle);

#endif
