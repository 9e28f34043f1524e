// What a run tells: its record, its log and its lines on the terminal.
#ifndef GPUBATCH_REPORT_REPORT_H
#define GPUBATCH_REPORT_REPORT_H

#include <time.h>

#include "report/energy.h"
#include "report/json.h"
#include "run/run.h"

#define RECORD_FORMAT 1

// Borrows everything.
struct report {
    const char *id;
    time_t started;
    double seconds;
    const struct job *job;
    const struct machine *machine;
    const struct plan *plan; // NULL if the job did not get that far
    struct validation validation;
    const struct outcome *outcome;
    const struct settings *settings; // for the price of an hour; may be NULL
    struct energy energy;
    bool skipped; // it failed without running, for want of an earlier job's output
};

const char *report_status(const struct report *report);
// "passed", "failed", "off" or "cpu-only".
const char *report_validation_status(const struct report *report);
int64_t report_chunks_checked(const struct report *report); // by this run and those that it resumed
// Negative without a price.
double report_cost(const struct report *report);

// run.json, as docs/records.md describes it.
enum status report_write_record(const struct report *report, bool pretty, struct text *text,
                                struct error *error);
// The printed results and a few lines on the run.
void report_write_summary(const struct report *report, struct text *text);
void report_write_log(const struct report *report, struct text *text);

// What `check` shows: shapes, passes, memory and bytes to move.
void report_write_plan(const struct plan *plan, struct text *text);
void report_add_plan(struct json object, const struct plan *plan);

// What `devices` shows of the host and its CUDA software, and of one GPU with its clocks in kHz.
void report_write_host(const struct gpu_survey *survey, struct text *text);
void report_add_host(struct json object, const struct gpu_survey *survey);
void report_add_versions(struct json object, const struct gpu_survey *survey);
void report_write_gpu(const struct gpu *gpu, int core_clock, int memory_clock, struct text *text);
void report_add_gpu(struct json object, const struct gpu *gpu, int core_clock, int memory_clock);

#endif
