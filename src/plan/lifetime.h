// This stage of the planner finds when each stored array exists, and so how much memory and scratch
// the arrays take during each pass. Only src/plan includes this.
#ifndef GPUBATCH_PLAN_LIFETIME_H
#define GPUBATCH_PLAN_LIFETIME_H

#include "plan/planner.h"

// Fills the arrays' first and last passes, the table's list of large arrays and its peaks, and each
// pass's `stored_bytes`. All passes must have their programs.
void lifetime_find(struct planner *planner);

#endif
