// A point whose GPU has failed or hung: whether the command's next process takes it over
// (batch/recovery/failover.h).
#ifndef GPUBATCH_BATCH_RECOVERY_RESTART_H
#define GPUBATCH_BATCH_RECOVERY_RESTART_H

#include "batch/points/point.h"

// After run_plan. Halts the batch if this process has to go.
bool restart_after_run(struct point *point);
// For `abandon` in a run's request, with the point as its context.
_Noreturn void restart_abandon_run(void *context, const struct outcome *outcome);

#endif
