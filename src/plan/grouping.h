// Grouping finds all that a job must produce, and puts it into as few passes as its dependencies
// allow. Only src/plan includes this.
#ifndef GPUBATCH_PLAN_GROUPING_H
#define GPUBATCH_PLAN_GROUPING_H

#include "plan/planner.h"

// Makes the plan's passes afresh, each with its program, and notes each stored array's writing
// pass. It stops early if the planner is `revised` or has `failed`.
void grouping_make_passes(struct planner *planner);

#endif
