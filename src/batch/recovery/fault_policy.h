// The fault policy decides how a command goes on after a fault, once the probes have ended. It
// takes the first of these decisions that applies:
//
// 1. GPUs that failed their probes are dropped, if a device is left.
// 2. So is one that had too little memory for the run. A GPU that lacks only memory, here or in its
//    probe, comes back when the job file ends.
// 3. Points that ran side by side are tried again, and after a second fault one at a time.
// 4. If all GPUs passed, the run goes on with the next set of its retry (retry.h).
// 5. The run fails, and gives back the GPUs that its job took.
//
// Each decision uses something up, so a run restarts only a bounded number of times.
#ifndef GPUBATCH_BATCH_RECOVERY_FAULT_POLICY_H
#define GPUBATCH_BATCH_RECOVERY_FAULT_POLICY_H

#include "batch/recovery/retry.h"
#include "batch/request.h"

// A fault ends a run's work in one process. The next process judges it.
struct gpu_fault {
    struct error error;
    struct label job;         // the job file, as failover_job_key gives it
    struct label run;         // the run's key in the journal
    struct label fingerprint; // of the run's job and inputs
    bool beside_others;       // other runs were using the GPUs too
    bool can_resume;          // the run has left a checkpoint
};

// Measures are what the decisions have done for one job file. They start zeroed.
struct measures {
    struct label job;
    struct label run; // the run that the retry and the notice are about
    struct retry retry;
    int faults_beside_others;
    char notice[1024]; // tells the run's record that it was tried again, or is ""
};

// Drops the GPUs that failed their probes, when no run awaits a decision. It keeps those that are
// only full, and all if no device would be left.
void fault_policy_drop_failed(struct measures *measures, struct device_table *table,
                              const struct batch_request *request);

// Decides how the run goes on. Returns false if the run fails; the fault then has its final error.
bool fault_policy_decide(struct measures *measures, struct device_table *table,
                         struct gpu_fault *fault, const struct batch_request *request);

// Gives back the devices that the job took, and returns whether there were any.
bool fault_policy_give_back(struct measures *measures, struct device_table *table);
// Returns false if the job's points must run one at a time, to find the one that causes a fault.
bool fault_policy_allows_slots(const struct measures *measures, struct label job);

#endif
