// A worker drives one device through a pass. It claims chunks, and moves each through a ring of
// slots: read, computed, then merged and written. A GPU's worker leaves reading and writing to the
// pool, so that all three overlap; a CPU worker does them itself.
#ifndef GPUBATCH_RUN_WORKER_H
#define GPUBATCH_RUN_WORKER_H

#include "run/execution.h"

// `index` is its index in the queue, `entry` in the machine. Failures go to execution_report.
void run_worker(struct execution *execution, int index, int entry);

#endif
