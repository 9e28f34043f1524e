// What a command does when a GPU faults, runs out of memory or hangs, and what each of its
// processes (cli/supervisor.h) hands to the next.
//
// The GPU is dropped, and the run goes on with the others. A run that has lost them all fails; then
// the job is the likelier culprit, so the GPUs that it cost are given back.
#ifndef GPUBATCH_BATCH_RECOVERY_FAILOVER_H
#define GPUBATCH_BATCH_RECOVERY_FAILOVER_H

#include <time.h>

#include "machine/partition.h"
#include "run/run.h"

// A run that has begun and is not yet told. A later process that does it again keeps its record.
struct open_run {
    struct label key; // as in the journal
    struct label id;
    time_t started;
    double begun; // by system_seconds
};

struct failover_state {
    uint64_t token; // the command's, for its journal
    struct exclusions exclusions;
    struct label charged_to[MAX_GPUS]; // the job file that was running, by dropped GPU
    struct label serial_file;          // whose points no longer run side by side
    enum status status;                // the gravest of the runs that were told
    struct open_run open[2 * MAX_SWEEP_SLOTS];
    size_t open_count;
    // A run that hung and cannot go on. The next process records that.
    struct label lost_key;
    struct error lost_error;
};

// Starts zeroed but for a new token in `before`, which is a command without a supervisor.
struct failover {
    struct failover_state
        *shared; // shared with the later processes; guarded by a lock of this module
    struct failover_state previous; // as the last process left it
    bool blamed; // the first fault makes the other GPUs fail too, so only that counts
};

struct fault {
    const struct job *job;
    const struct machine *machine; // the command's
    const struct gpu *gpu;
    const char *cause;
    bool beside_others; // other runs were using the GPUs
};

// Returns in each of the command's processes.
enum status failover_start(struct failover *failover, struct error *error);
// Returns whether the run can go on in the next process.
bool failover_blame(struct failover *failover, struct fault fault);
bool failover_allows_slots(const struct failover *failover, const char *job_file);

// Without a supervisor these two do nothing.
void failover_open_run(struct failover *failover, struct open_run run);
void failover_close_run(struct failover *failover, const char *key, enum status status);
// NULL unless the last process left this run open.
const struct open_run *failover_find_open_run(const struct failover *failover, const char *key);

void failover_set_lost_run(struct failover *failover, struct label key, const struct error *error);
// Returns the error's status if an earlier process lost this run.
enum status failover_check_lost_run(const struct failover *failover, const char *key,
                                    struct error *error);
// Ends a process whose other threads still run, between two of their changes to the handover. It
// exits with `status`, or with that of an earlier run if that is graver.
_Noreturn void failover_exit(struct failover *failover, enum status status);

#endif
