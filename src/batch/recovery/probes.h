// Probes find the GPUs that are at fault. An error or a hang of one GPU reaches all that a process
// uses, so each is tried in a new process that sees no other. This module owns those processes.
#ifndef GPUBATCH_BATCH_RECOVERY_PROBES_H
#define GPUBATCH_BATCH_RECOVERY_PROBES_H

#include "batch/recovery/device_table.h"

// Probes this rank's sound GPUs, and makes those suspect that fail or hang. A probe that a signal
// or a shortage on the host prevents counts as passed. CUDA must not have started in this process.
// Returns false if a signal has come.
bool probes_run(struct device_table *table, double gpu_timeout);

#endif
