// An epoch: the machine's workers run some of a pass's rows, until those are done or a time is up.
// Afterwards nothing is in flight and the required checks have ended, so a checkpoint can be
// stored.
#ifndef GPUBATCH_RUN_EPOCH_H
#define GPUBATCH_RUN_EPOCH_H

#include "run/execution.h"

// Runs `epoch_rows` until `epoch_deadline`, and leaves those that it did in `epoch_done`. Each
// worker does a chunk at least. A failure is reported.
void run_epoch(struct execution *execution);

#endif
