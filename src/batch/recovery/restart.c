#include "batch/recovery/restart.h"

#include "base/threads/interrupt.h"
#include "batch/recovery/relaunch.h"
#include "machine/ranks.h"

// A restart needs a supervisor. It also needs the journal, if the command has several runs: without
// that, the next process would do them all again.
static bool can_restart(const struct restart_run *run) {
    return run->failover->shared && !atomic_load(&run->journal->unwritable) &&
           !interrupt_is_requested();
}

static struct gpu_fault describe_fault(const struct restart_run *run) {
    return (struct gpu_fault){.error = run->outcome->result.error,
                              .job = run->job_key,
                              .run = run->key,
                              .fingerprint = fingerprint_job(run->job),
                              .beside_others = run->in_slot,
                              .can_resume = run->outcome->result.can_resume};
}

bool restart_after_run(struct restart_run run) {
    if (!run.outcome->result.gpu_failed || !can_restart(&run))
        return false;
    struct gpu_fault fault = describe_fault(&run);
    bool goes_on = failover_note_fault(run.failover, &run.batch->machine, &fault);
    // Even if a graver error has ended this run for good, the later runs need a new process.
    atomic_store(&run.batch->halted, true);
    if (goes_on && ranks_are_launched())
        request_report_failure(run.batch->request, &fault.error);
    return goes_on;
}

void restart_abandon_run(struct restart_run run) {
    const struct batch_request *request = run.batch->request;
    struct gpu_fault fault = describe_fault(&run);
    bool restarts = can_restart(&run);
    if (restarts && !failover_note_fault(run.failover, &run.batch->machine, &fault))
        failover_set_lost_run(run.failover, &fault);
    // A thread that is stuck in the driver may keep this process, and so its locks, from ending.
    lock_abandon(&run.journal->checkpoint_files.lock);
    if (ranks_are_launched()) {
        failover_freeze(run.failover, fault.error.status);
        if (restarts)
            relaunch_request(run.failover);
        ranks_abort(&fault.error);
    }
    if (restarts)
        request->callbacks->request_restart();
    enum status status =
        restarts ? STATUS_INTERRUPTED : request_report_failure(request, &fault.error);
    request_end_process(request, failover_freeze(run.failover, status));
}
