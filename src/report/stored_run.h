// A run.json read back, with what it takes to run it again and to compare.
#ifndef GPUBATCH_REPORT_STORED_RUN_H
#define GPUBATCH_REPORT_STORED_RUN_H

#include "job/job.h"
#include "report/record_reader.h"

// Starts zeroed. Everything lives until stored_run_free.
struct stored_run {
    struct arena arena;
    const char *path;
    struct record_reader
        record; // its `outputs`, `inputs` and `kernels` are known to be well formed
    const char *id, *job, *status, *job_path, *job_text;
    struct job_param *params;
    size_t param_count;
};

// `path` is a run.json or its folder. STATUS_INVALID if the record is damaged, of a newer format,
// or without results. Call stored_run_free either way.
enum status stored_run_load(struct stored_run *run, const char *path, struct error *error);
// The same for a record in memory; `name` stands for its path.
enum status stored_run_parse(struct stored_run *run, const char *name, const struct text *content,
                             struct error *error);
void stored_run_free(struct stored_run *run);

#endif
