// The planner's last stage decides what may outlive a pass on a GPU, in the memory that the largest
// pass leaves of the budgets. Only src/plan includes this.
#ifndef GPUBATCH_PLAN_REUSE_H
#define GPUBATCH_PLAN_REUSE_H

#include "plan/plan.h"

// Fills the plan's `keep`, `device_bytes` and `hold_bytes`, and each array's last reading pass.
enum status reuse_plan(struct plan *plan, const struct plan_limits *limits, struct error *error);

#endif
