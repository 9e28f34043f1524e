// Relief changes a placement so that a pass takes less memory. The faster placement is always tried
// first, so these changes are made only for a pass that does not fit. Only src/plan includes this.
#ifndef GPUBATCH_PLAN_SIZING_RELIEF_H
#define GPUBATCH_PLAN_SIZING_RELIEF_H

#include "plan/planner.h"
#include "plan/sizing/layout.h"

// Makes the one change that saves the most for a pass that is laid out for one row, and marks the
// planner as `revised`. Returns false if no change would help.
bool relief_apply(struct planner *planner, const struct sizing *sizing);

#endif
