#include "cli/handing_over.h"

#include "cli/supervisor.h"
#include "cli/terminal.h"
#include "machine/ranks.h"

// Without its journal, the next process of a command with several runs would do them all again.
static bool can_restart(const struct series *series) {
    return series->failover->next && !atomic_load(&series->journal->unwritable);
}

static bool blame(const struct point *point) {
    const struct outcome *outcome = &point->outcome;
    return failover_blame(
        point->series->failover,
        (struct fault){.job = &point->prepared.job,
                       .machine = &point->series->batch->machine,
                       .gpu = point->report.machine->entries[outcome->faulty_entry].gpu,
                       .cause = outcome->error.message,
                       .beside_others = point->in_lane});
}

bool point_is_handed_over(struct point *point) {
    if (!point->outcome.gpu_failed || !can_restart(point->series) || interrupt_is_requested())
        return false;
    // If something graver ended the run, CUDA is still of no use to the next.
    bool goes_on = error_is_of_gpu(&point->outcome.error) && blame(point);
    atomic_store(&point->series->batch->halted, true);
    return goes_on;
}

void point_abandon(void *context, const struct outcome *outcome) {
    const struct point *point = context;
    const struct series *series = point->series;
    if (ranks_are_launched())
        ranks_abort(&outcome->error);
    if (!can_restart(series) || interrupt_is_requested())
        failover_exit(series->failover, print_failure(&outcome->error));
    if (!error_is_of_gpu(&outcome->error) || !blame(point))
        failover_lose(series->failover, point->key, &outcome->error);
    lock_abandon(&series->journal->checkpoint_files.lock);
    supervisor_request_restart();
    failover_exit(series->failover, STATUS_INTERRUPTED);
}
