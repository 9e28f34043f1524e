// This file tells a user why a pass does not fit its budgets. Only src/plan includes this.
#ifndef GPUBATCH_PLAN_SIZING_OVER_BUDGET_H
#define GPUBATCH_PLAN_SIZING_OVER_BUDGET_H

#include "plan/planner.h"
#include "plan/sizing/layout.h"

// Writes the error for a pass that does not fit. The planner keeps that of the pass that needs the
// most, so that a budget of the size that it names is enough for the whole job.
void over_budget_note(struct planner *planner, const struct sizing *sizing);

#endif
