// This is the entrance to src/run: it runs a planned job on a machine, and publishes the outputs if
// all went well.
//
// The folder is ordered by lifetime. A run (context.h) goes through the plan's passes
// (current_pass.h). A pass runs in epochs (epoch.h), in each of which a team of workers (workers/)
// takes chunks (chunk.h) from one queue (queue.h). Beside those, check/ recomputes chunks
// on the CPU, checkpoint/ stores and resumes the work, and ranks/ shares epochs among MPI ranks.
#ifndef GPUBATCH_RUN_RUN_H
#define GPUBATCH_RUN_RUN_H

#include "run/progress.h"
#include "run/result.h"
#include "run/statistics.h"

// All that a run tells its caller. It starts zeroed.
struct outcome {
    struct progress progress;
    struct statistics statistics;
    struct result result;
};

// A request borrows all that it points to.
struct run_request {
    const struct plan *plan;
    const struct machine *machine;
    struct validation validation;
    const char *keep_kernels; // as in struct settings
    const char *id;           // names the run to others that want its outputs; may be NULL
    const char *logs;         // the folder that keeps checkpoints; NULL for a run without any
    double checkpoint_seconds;
    double gpu_timeout; // seconds; with 0, or without `abandon`, a run waits for a GPU for ever
    bool fresh;         // an earlier run's checkpoint is discarded, not resumed
    bool has_ranks;     // all ranks make this call, and they agree on the job (machine/ranks.h)
    bool digests_only;  // no output file is written or locked

    // Each of these callbacks may be NULL.
    void (*notify)(const char *notice);
    // This is called on another thread when a GPU has not answered in time. It must end the
    // process, and may read only the outcome's result.
    void (*abandon)(void *context, const struct outcome *outcome);
    // This is called after each checkpoint, while nothing changes the outcome.
    void (*after_checkpoint)(void *context);
    void *context;
};

// Runs the plan, and returns the status of the result's error. Threads may run different plans at
// once. Call outcome_free afterwards.
enum status run_plan(const struct run_request *request, struct outcome *outcome);
// From its first rename on, a run postpones any shutdown, so that none leaves some outputs new or
// calls a finished run interrupted. Call this once the outcome is on record.
void run_allow_shutdown(struct outcome *outcome);
// Removes the run's commit record. Call this when the outcome is on record: until then the same
// command would find that file, and report what the run did instead of doing it again.
void run_conclude(const struct outcome *outcome);
void outcome_free(struct outcome *outcome);

#endif
