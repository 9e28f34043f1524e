// Which stage bounded a run: an estimate from the stages' times and from what served each.
#ifndef GPUBATCH_REPORT_BOUND_H
#define GPUBATCH_REPORT_BOUND_H

#include "report/report.h"

// STAGE_COUNT if the run did no work to judge by.
enum stage bound_estimate_stage(const struct report *report);

#endif
