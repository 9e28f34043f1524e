// After a GPU has failed or hung, CUDA is of no further use in this process. This module decides
// whether a new process takes the run over, and ends this one. batch/recovery/failover.h keeps what
// the new process has to know.
#ifndef GPUBATCH_BATCH_RECOVERY_RESTART_H
#define GPUBATCH_BATCH_RECOVERY_RESTART_H

#include "batch/batch.h"
#include "batch/recovery/failover.h"
#include "batch/recovery/journal.h"

// The run in question, and its command. All pointers are borrowed.
struct restart_run {
    struct batch *batch;
    const struct journal *journal;
    struct failover *failover;
    const struct job *job;
    const struct outcome *outcome;
    struct label job_key; // what failover_job_key gives for the run's file
    struct label key;     // the run's key in the journal
    bool in_slot;         // other runs may be using the GPUs too
};

// Call this after run_plan. If a GPU failed and the command can restart, it halts the batch.
// Returns true if the next process takes this run over; otherwise the outcome is final.
bool restart_after_run(struct restart_run run);

// Ends the process, because one of the run's GPUs hangs and run_plan may never return. It asks for
// a restart if the command can go on.
_Noreturn void restart_abandon_run(struct restart_run run);

#endif
