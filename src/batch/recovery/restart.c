#include "batch/recovery/restart.h"

#include "base/threads/interrupt.h"
#include "machine/ranks.h"

// A restart needs a supervisor. It also needs the journal, if the command has several runs: without
// that, the next process would do them all again.
static bool can_restart(const struct restart_run *run) {
    return run->failover->shared && !atomic_load(&run->journal->unwritable) &&
           !interrupt_is_requested();
}

// Returns whether the run can go on in the next process. It cannot if its error is not the GPU's.
static bool blame_gpu(const struct restart_run *run) {
    const struct outcome *outcome = run->outcome;
    if (!error_is_of_gpu(&outcome->result.error))
        return false;
    return failover_blame(
        run->failover,
        (struct gpu_fault){.job = run->job,
                           .machine = &run->batch->machine,
                           .gpu = run->machine->entries[outcome->result.faulty_entry].gpu,
                           .cause = outcome->result.error.message,
                           .beside_others = run->in_slot});
}

bool restart_after_run(struct restart_run run) {
    if (!run.outcome->result.gpu_failed || !can_restart(&run))
        return false;
    bool goes_on = blame_gpu(&run);
    // Even if a graver error has ended this run for good, the later runs need a new process.
    atomic_store(&run.batch->halted, true);
    return goes_on;
}

void restart_abandon_run(struct restart_run run) {
    const struct batch_request *request = run.batch->request;
    const struct error *error = &run.outcome->result.error;
    if (ranks_are_launched())
        ranks_abort(error);
    if (!can_restart(&run))
        failover_exit(run.failover, request_report_failure(request, error));
    if (!blame_gpu(&run))
        failover_set_lost_run(run.failover, run.key, error);
    // A thread that is stuck in the driver may keep this process, and so its locks, from ending.
    lock_abandon(&run.journal->checkpoint_files.lock);
    request->callbacks->request_restart();
    failover_exit(run.failover, STATUS_INTERRUPTED);
}
