// Lowering turns a pass's sinks into its program. Only src/plan includes this.
#ifndef GPUBATCH_PLAN_LOWERING_LOWER_H
#define GPUBATCH_PLAN_LOWERING_LOWER_H

#include "plan/planner.h"

// Builds the windows, buffers, states and launches for the sinks that the program has.
void lower_program(struct planner *planner, struct pass_program *program);

#endif
