// Failover carries a command from one process to the next after a GPU faults, hangs, or is full or
// busy. The supervisor owns the memory that those processes share.
//
// A process only notes its first fault, and ends. Before the next starts CUDA, it probes the GPUs
// (probes.h), reaches a decision (fault_policy.h), and hides those that it is not to use
// (device_table.h).
#ifndef GPUBATCH_BATCH_RECOVERY_FAILOVER_H
#define GPUBATCH_BATCH_RECOVERY_FAILOVER_H

#include <time.h>

#include "base/fingerprint.h"
#include "batch/points/sweep_slots.h"
#include "batch/recovery/fault_policy.h"
#include "run/run.h"

// A run that has begun and is not yet reported. A later process that takes it over uses the same
// record and start time.
struct open_run {
    struct label key; // the run's key in the journal
    struct label id;  // the id of its record
    time_t started;
    double begun; // the same moment, by system_seconds
};

// What one process of a command leaves for the next.
struct failover_state {
    uint64_t token; // a random number, never 0, that marks this command's entries in the journal
    enum status status; // the gravest status of the runs reported so far
    struct open_run open[MAX_OPEN_POINTS];
    size_t open_count;
    bool needs_probes;      // a GPU has failed since the last probes
    struct gpu_fault fault; // awaits its decision, if its error is set
    struct gpu_fault lost;  // a run that cannot go on, and whose failure is yet to be recorded
    struct measures measures;
    // Notices about the GPUs that the first process left out. Later processes do not see those.
    char left_out[4096];
};

struct failover_memory {
    struct failover_state state;
    struct device_table table; // empty until the first fault, unless there are ranks
};

struct failover {
    struct batch_request *request;
    // What the next process will see, or NULL without a supervisor. A lock in failover.c guards it.
    struct failover_memory *shared;
    struct failover_state previous; // a copy of the state with which this process began
    struct device_table_view view;
    struct fingerprint launch; // identifies the ranks' hosts and GPUs, on the leader (relaunch.h)
    bool relaunched;           // the previous process was of an earlier launch of the ranks
};

// Fills `failover` for a command that has no supervisor, and draws its token. Borrows the request.
void failover_init(struct failover *failover, struct batch_request *request);
// Puts the command under the supervisor. Returns once in each of the command's processes.
enum status failover_start(struct failover *failover, struct error *error);

// A process takes these two steps before it starts CUDA. Ranks merge their device tables in
// between.
//
// Probes this rank's GPUs, if one has failed.
void failover_probe(struct failover *failover);
// Judges the previous process's fault, and changes the request's settings to the devices left.
enum status failover_take_over(struct failover *failover, struct error *error);

// Notes that a GPU of the command's machine has failed, and returns whether the run goes on in the
// next process. It does not if a graver error ended it, or if there is no other device to try.
bool failover_note_fault(struct failover *failover, const struct machine *machine,
                         const struct gpu_fault *fault);
// Leaves the failure of a hung run for the next process to record.
void failover_set_lost_run(struct failover *failover, const struct gpu_fault *fault);
// Gives `result` what earlier processes found out about the run with this key: its failure, if it
// is lost, and notices that GPUs are left out or that it is being tried again. Returns the result's
// status.
enum status failover_recall_run(const struct failover *failover, const char *key,
                                const struct job *job, struct result *result);

// Returns the key of a job file that the command has named `repeats` times before.
struct label failover_job_key(const char *path, size_t repeats);
// Gives back the devices that a job file took, at its end. Returns whether there were any: only a
// new process can use them.
bool failover_end_job(struct failover *failover, struct label job);

// These note that a run has begun, and that it has been reported. Without a supervisor they do
// nothing.
void failover_open_run(struct failover *failover, struct open_run run);
void failover_close_run(struct failover *failover, const char *key, enum status status);
// Returns the run with this key if the previous process left it open, and otherwise NULL.
const struct open_run *failover_find_open_run(const struct failover *failover, const char *key);

// Keeps other threads from changing the shared state ever again, since the process is about to end
// while they run. Returns `status`, or that of an earlier run if that is graver.
enum status failover_freeze(struct failover *failover, enum status status);

#endif
