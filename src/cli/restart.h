// A point whose GPU has failed or hung: whether the command's next process takes it over
// (cli/failover.h).
#ifndef GPUBATCH_CLI_RESTART_H
#define GPUBATCH_CLI_RESTART_H

#include "cli/point.h"

// After run_plan. Halts the batch if this process has to go.
bool restart_after_run(struct point *point);
// For `abandon` in a run's request, with the point as its context.
_Noreturn void restart_abandon_run(void *context, const struct outcome *outcome);

#endif
