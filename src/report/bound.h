// This module estimates which stage bounded a run, from the stages' times and the number of threads
// or streams that shared each. It only borrows the report.
#ifndef GPUBATCH_REPORT_BOUND_H
#define GPUBATCH_REPORT_BOUND_H

#include "report/report.h"

// Returns the stage that took the most time on the clock, or STAGE_COUNT if the run did no work.
enum stage bound_estimate_stage(const struct report *report);

#endif
