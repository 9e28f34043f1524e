// These functions describe a run to its user: as a record, a log and a summary on the terminal.
// They also describe plans and machines. They only borrow their arguments.
//
// report_write_* appends to a text, and report_add_* adds to a JSON object.
#ifndef GPUBATCH_REPORT_REPORT_H
#define GPUBATCH_REPORT_REPORT_H

#include <time.h>

#include "report/energy.h"
#include "report/json.h"
#include "run/run.h"

#define RECORD_FORMAT 1

// A report gathers what is known of one run. It borrows all that it points to.
struct report {
    const char *id;
    time_t started;
    double seconds;
    const struct job *job;
    const struct machine *machine;
    const struct plan *plan; // NULL if the job did not get that far
    struct validation validation;
    const struct outcome *outcome;
    const struct settings *settings; // the price of an hour and the dropped GPUs; may be NULL
    struct energy energy;
    bool skipped; // the job did not run, because an earlier job's output is missing
};

const char *report_status(const struct report *report);
// Returns "passed", "failed", "off" or "cpu-only".
const char *report_validation_status(const struct report *report);
int64_t report_chunks_checked(const struct report *report); // including the runs that it resumed
// Returns what the run cost, or a negative number if no price is set.
double report_cost(const struct report *report);

// Writes run.json, as docs/records.md describes it.
enum status report_write_record(const struct report *report, bool pretty, struct text *text,
                                struct error *error);
// Writes the printed results and a few lines on the run.
void report_write_summary(const struct report *report, struct text *text);
// Writes run.log: the params, the plan, the summary and each stage's time.
void report_write_log(const struct report *report, struct text *text);

// These give what `check` shows: shapes, passes, memory and bytes to move.
void report_write_plan(const struct plan *plan, struct text *text);
void report_add_plan(struct json object, const struct plan *plan);

// These give what `devices` shows of the host and its CUDA software, and of one GPU with its clocks
// in kHz.
void report_write_host(const struct gpu_survey *survey, struct text *text);
void report_add_host(struct json object, const struct gpu_survey *survey);
void report_add_versions(struct json object, const struct gpu_survey *survey);
void report_write_gpu(const struct gpu *gpu, int core_clock, int memory_clock, struct text *text);
void report_add_gpu(struct json object, const struct gpu *gpu, int core_clock, int memory_clock);

#endif
