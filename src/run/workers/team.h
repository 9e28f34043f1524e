// A team is the workers of one epoch on this machine: one OpenMP region, with a thread for each GPU
// entry and for each thread of a `cpu` entry.
#ifndef GPUBATCH_RUN_WORKERS_TEAM_H
#define GPUBATCH_RUN_WORKERS_TEAM_H

#include "run/epoch.h"

// Runs the epoch's rows until its deadline, and leaves those that were finished in `epoch->done`.
// Each worker does one chunk at least. An error is reported to the run's failure.
void team_run(struct epoch *epoch);

#endif
