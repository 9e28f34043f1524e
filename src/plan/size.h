// This stage of the planner decides how large a pass's chunks are, and how many are in flight. Only
// src/plan includes this.
#ifndef GPUBATCH_PLAN_SIZE_H
#define GPUBATCH_PLAN_SIZE_H

#include "plan/planner.h"

// Fills all of the pass but its program. If the pass cannot fit the budgets, that is noted in the
// planner's `over_budget` and is no failure yet.
enum status size_pass(struct planner *planner, struct pass *pass, const struct plan_limits *limits);

#endif
