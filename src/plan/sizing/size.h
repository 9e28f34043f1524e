// This stage of the planner decides how large a pass's chunks are, and how many are in flight. Only
// src/plan includes this.
#ifndef GPUBATCH_PLAN_SIZING_SIZE_H
#define GPUBATCH_PLAN_SIZING_SIZE_H

#include "plan/planner.h"

// Fills all of the pass but its program. For one that cannot fit the budgets it changes a placement
// (relief.h), or else fills the planner's `over_budget`; that is no failure yet.
enum status size_pass(struct planner *planner, struct pass *pass);

#endif
