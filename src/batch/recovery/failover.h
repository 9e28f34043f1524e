// Failover decides which GPUs a command stops using after one faults, runs out of memory or hangs,
// and carries that and the command's progress from each of its processes to the next. The
// supervisor owns the memory that those processes share.
//
// The failing GPU is dropped, and the run goes on with the other devices. A run that has lost them
// all fails. The job is then the likelier culprit, so the GPUs dropped during it are given back.
#ifndef GPUBATCH_BATCH_RECOVERY_FAILOVER_H
#define GPUBATCH_BATCH_RECOVERY_FAILOVER_H

#include <time.h>

#include "batch/points/sweep_slots.h"
#include "batch/request.h"
#include "run/run.h"

// A run that has begun and is not yet reported. A later process that takes it over uses the same
// record and start time.
struct open_run {
    struct label key; // the run's key in the journal
    struct label id;  // the id of its record
    time_t started;
    double begun; // the same moment, by system_seconds
};

// What one process of a command leaves for the next. A job file is named by the hash of its path.
struct failover_state {
    uint64_t token; // a random number, never 0, that marks this command's entries in the journal
    struct exclusions exclusions;
    struct label charged_to[MAX_GPUS]; // for each dropped GPU, the job file that was running
    struct label serial_file;          // the job file whose points no longer run side by side
    enum status status;                // the gravest status of the runs reported so far
    struct open_run open[MAX_OPEN_POINTS];
    size_t open_count;
    // The lost run is one that hung and cannot go on. The next process records its failure.
    struct label lost_key;
    struct error lost_error;
};

struct failover {
    const struct batch_request *request;
    // The state that the next process will see, or NULL without a supervisor. A lock in failover.c
    // guards it.
    struct failover_state *shared;
    struct failover_state previous; // a copy of the state as the previous process left it
    bool blamed; // this process has had a fault; that makes other GPUs fail too, and is their cause
};

struct gpu_fault {
    const struct job *job;
    const struct machine *machine; // the command's whole machine
    const struct gpu *gpu;
    const char *cause;
    bool beside_others; // other runs were using the GPUs too
};

// Fills `failover` for a command that has no supervisor, and draws its token. Borrows the request.
void failover_init(struct failover *failover, const struct batch_request *request);
// Puts the command under the supervisor. Returns once in each of the command's processes.
enum status failover_start(struct failover *failover, struct error *error);

// Drops the GPU, or finds the job at fault if no other device is left. Only a process's first fault
// counts. Returns whether the run can go on in the next process.
bool failover_blame(struct failover *failover, struct gpu_fault fault);
// Returns false if the file's points must run one at a time, to find the one that causes a fault.
bool failover_allows_slots(const struct failover *failover, const char *job_file);

// These note that a run has begun, and that it has been reported. Without a supervisor they do
// nothing.
void failover_open_run(struct failover *failover, struct open_run run);
void failover_close_run(struct failover *failover, const char *key, enum status status);
// Returns the run with this key if the previous process left it open, and otherwise NULL.
const struct open_run *failover_find_open_run(const struct failover *failover, const char *key);

// Leaves the failure of a hung run for the next process to record.
void failover_set_lost_run(struct failover *failover, struct label key, const struct error *error);
// Fails with that error if an earlier process lost the run with this key.
enum status failover_check_lost_run(const struct failover *failover, const char *key,
                                    struct error *error);

// Ends the process although other threads still run, at a moment when none is changing the shared
// state. It exits with `status`, or with that of an earlier run if that is graver.
_Noreturn void failover_exit(struct failover *failover, enum status status);

#endif
