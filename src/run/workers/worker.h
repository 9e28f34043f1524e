// A worker drives one device through an epoch. It claims chunks and moves each through a ring of
// slots, where it is read, computed, and then merged and written. A GPU's worker leaves reading and
// writing to the pool, so that all three overlap. A CPU worker does them itself.
#ifndef GPUBATCH_RUN_WORKERS_WORKER_H
#define GPUBATCH_RUN_WORKERS_WORKER_H

#include "run/check/checkers.h"
#include "run/epoch.h"

// Runs chunks on the calling thread until the queue has no more for this worker. `index` is its
// place in the queue, and `entry` its device's in the machine. Errors go to the run's failure.
void worker_run(struct epoch *epoch, struct checkers *checkers, int index, int entry);

#endif
