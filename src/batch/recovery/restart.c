#include "batch/recovery/restart.h"

#include "cli/supervisor.h"
#include "cli/terminal.h"
#include "machine/ranks.h"

// Without its journal, the next process of a command with several runs would do them all again.
static bool can_restart(const struct sweep_context *context) {
    return context->failover->shared && !atomic_load(&context->journal->unwritable);
}

static bool blame(const struct point *point) {
    const struct outcome *outcome = &point->outcome;
    return failover_blame(
        point->context->failover,
        (struct fault){.job = &point->prepared.job,
                       .machine = &point->context->batch->machine,
                       .gpu = point->report.machine->entries[outcome->faulty_entry].gpu,
                       .cause = outcome->error.message,
                       .beside_others = point->in_slot});
}

bool restart_after_run(struct point *point) {
    if (!point->outcome.gpu_failed || !can_restart(point->context) || interrupt_is_requested())
        return false;
    // If something graver ended the run, CUDA is still of no use to the next.
    bool goes_on = error_is_of_gpu(&point->outcome.error) && blame(point);
    atomic_store(&point->context->batch->halted, true);
    return goes_on;
}

void restart_abandon_run(void *argument, const struct outcome *outcome) {
    const struct point *point = argument;
    const struct sweep_context *context = point->context;
    if (ranks_are_launched())
        ranks_abort(&outcome->error);
    if (!can_restart(context) || interrupt_is_requested())
        failover_exit(context->failover, terminal_print_failure(&outcome->error));
    if (!error_is_of_gpu(&outcome->error) || !blame(point))
        failover_set_lost_run(context->failover, point->key, &outcome->error);
    lock_abandon(&context->journal->checkpoint_files.lock);
    supervisor_request_restart();
    failover_exit(context->failover, STATUS_INTERRUPTED);
}
