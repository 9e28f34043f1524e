// Runs a planned job on a machine, and publishes its outputs if all went well.
#ifndef GPUBATCH_RUN_RUN_H
#define GPUBATCH_RUN_RUN_H

#include "run/outcome.h"

struct run_request {
    const struct plan *plan;
    const struct machine *machine;
    struct validation validation;
    const char *keep_kernels; // as in struct settings
    const char *id;           // names the run to others that want its outputs; may be NULL
    const char *logs;         // the folder that keeps checkpoints; NULL for a run without any
    double checkpoint_seconds;
    bool fresh;
    bool has_ranks;    // all ranks make this call, and they agree on the job (machine/ranks.h)
    bool digests_only; // no output file is written or locked
    void (*notify)(const char *notice); // may be NULL
    // Called on another thread when a GPU has not answered for `gpu_timeout` seconds. It must end
    // the process. With NULL or no time, a run waits for ever.
    void (*abandon)(void *context, const struct outcome *outcome);
    void (*after_checkpoint)(void *context); // may be NULL; the outcome is at rest meanwhile
    void *context;
    double gpu_timeout;
};

// Returns the status of `outcome->error`. Threads may run different plans at once.
enum status run_plan(const struct run_request *request, struct outcome *outcome);
// Call this when the outcome is on record. Until then the same command would find the run's
// checkpoint, and report what it did rather than do it again.
void run_conclude(const struct outcome *outcome);

// For the start of a command: finishes the renames of the runs that were killed among theirs, and
// removes checkpoints and journals that are a month old.
void checkpoint_files_recover_all(const char *logs, void (*notify)(const char *notice));

// Makes the current run, and any later one, end as interrupted. Safe in a signal handler.
void interrupt_request(void);
bool interrupt_is_requested(void);
// STATUS_INTERRUPTED if it is.
enum status interrupt_check(struct error *error);

#endif
