// A prepared job is one run's job on its way to a plan: first opened, then planned for a machine.
// It owns the job and the plan. The plan points into the job, so a prepared job must not move.
#ifndef GPUBATCH_BATCH_PREPARED_JOB_H
#define GPUBATCH_BATCH_PREPARED_JOB_H

#include "batch/batch.h"
#include "run/run.h"

// Starts zeroed. Call prepared_job_free however far the steps below came.
struct prepared_job {
    struct job job;
    struct validation validation; // the job's own, unless the settings override it
    struct plan plan;
    bool planned; // the plan is complete, and the user's kernels compile
};

// The first step opens the job and its inputs: either a point of a sweep, or a job's text with the
// given params, as job_open_text does.
enum status prepared_job_open(struct prepared_job *prepared, const struct batch *batch,
                              const struct sweep *sweep, size_t point, struct error *error);
enum status prepared_job_open_text(struct prepared_job *prepared, const struct batch *batch,
                                   const char *path, const char *text,
                                   const struct job_param params[], size_t param_count,
                                   struct error *error);

// The second step plans the job for the batch's machine, which it finds first if need be, and
// compiles the user's kernels.
enum status prepared_job_plan(struct prepared_job *prepared, struct batch *batch,
                              struct error *error);
// The same, but it first tries to plan for `part`, a share of the batch's machine. `*fits` tells
// whether the plan is for that part; otherwise the job needs the whole machine.
enum status prepared_job_plan_for_part(struct prepared_job *prepared, struct batch *batch,
                                       const struct machine *part, bool *fits, struct error *error);

// Plans again for what is free, after a run on `machine` that a crowded GPU has ended. Returns
// whether there is such a plan; then `outcome` is ready for the next run, and keeps only its
// notices. Ranks must agree on their plan, so under MPI there is none.
bool prepared_job_plan_smaller(struct prepared_job *prepared, const struct batch *batch,
                               const struct machine *machine, struct outcome *outcome);
void prepared_job_free(struct prepared_job *prepared);

// The warnings that a sweep's points have reported so far. Starts zeroed; the owner frees the
// arena.
struct reported_warnings {
    struct arena arena;
    struct hash_table texts;
};

// Reports those of the job's warnings that no earlier point of its sweep has reported.
void prepared_job_report_warnings(const struct prepared_job *prepared, const struct batch *batch,
                                  struct reported_warnings *reported);

#endif
