// This is the engine of `gpubatch check`: it opens and plans every point of every job file of a
// request, and runs nothing.
#ifndef GPUBATCH_BATCH_CHECK_H
#define GPUBATCH_BATCH_CHECK_H

#include "batch/request.h"
#include "job/sweep/sweep.h"
#include "plan/plan.h"

// What the check of one job file found. It shows one point: the first that has an error, or else
// the first that was not fully checked, or else the first of all. All pointers are borrowed, and
// last only for the printer's call.
struct batch_check_result {
    const struct sweep *sweep;
    const struct job *job;     // the shown point's job, as far as it could be read
    const struct plan *plan;   // its plan, or NULL if the check did not get that far
    const struct error *error; // its error, or that of compiling its kernels; may be unset
    const char *unchecked;     // what was not checked at that point and why, or NULL
    const char *kernels;       // with --keep-kernels, a description of its kernels; otherwise NULL
    size_t failed_points, unchecked_points;
};

// Shows a result, and sets `error` if it cannot. The points' errors have been reported by then.
typedef void batch_check_printer(const struct batch_check_result *result, struct error *error);

// Checks the request's jobs, calls `print` for each file, and returns the gravest status.
enum status batch_check(const struct batch_request *request, batch_check_printer *print);

#endif
