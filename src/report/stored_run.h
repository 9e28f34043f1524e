// A stored_run is a run.json read back for replay, with what it takes to run the job again and to
// compare the results. It owns all that it points to until stored_run_free, except a path that the
// caller gave.
#ifndef GPUBATCH_REPORT_STORED_RUN_H
#define GPUBATCH_REPORT_STORED_RUN_H

#include "job/job.h"
#include "report/record_reader.h"

// A stored_run starts zeroed.
struct stored_run {
    struct arena arena;
    const char *path;
    struct record_reader record; // its `outputs`, `inputs` and `kernels` are well formed
    const char *id, *job, *status, *job_path, *job_text;
    struct job_param *params;
    size_t param_count;
};

// Reads the record at `path`, which is a run.json or its folder. Returns STATUS_INVALID if the
// record is damaged, of a newer format, or without results. Call stored_run_free either way.
enum status stored_run_load(struct stored_run *run, const char *path, struct error *error);
// Does the same for a record in memory. Messages give `name` in place of a path.
enum status stored_run_parse(struct stored_run *run, const char *name, const struct text *content,
                             struct error *error);
void stored_run_free(struct stored_run *run);

#endif
