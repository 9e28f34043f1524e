// The log folder as a report sees it: one night's runs, set against the earlier ones.
#ifndef GPUBATCH_REPORT_HISTORY_HISTORY_H
#define GPUBATCH_REPORT_HISTORY_HISTORY_H

#include "report/history/past_run.h"

#define SECONDS_PER_HOUR 3600
#define SECONDS_PER_DAY (24 * SECONDS_PER_HOUR)

// Which runs to report on. With neither `night` nor `hours`, the latest night that has any.
struct history_request {
    const char *logs;
    const char *night; // the date of its evening, or NULL
    double hours;      // back from now; negative if not given
    bool show_all;     // a row for every run, however many a job has
};

// Several runs, oldest first, and their totals.
struct run_group {
    const struct past_run **runs;
    size_t count;
    size_t verdicts[VERDICT_COUNT], changes[CHANGE_COUNT], attention_count;
    enum verdict verdict; // the gravest
    double seconds, chunks_checked, chunks_on_gpu_runs;
    double cost, joules;  // over the runs that give them; negative if none does
    const char *bound_by; // the stage that bounded most of the time, or ""
};

struct device_share {
    const struct past_worker *worker; // the first that used it
    double chunks, seconds, share;
    size_t drops;
};

// Something short of a failure that an operator should know. Runs of one job share a note.
struct history_note {
    const char *kind, *css_class;
    const struct past_run *run; // the first
    const char *text;
    size_t more; // later runs with a note of this kind: the job's, or for a drop any
};

struct history {
    struct arena arena;
    struct history_request request;
    time_t now, from, until; // the night has the runs that ended in [from, until)

    struct past_run *runs; // all that were read, oldest first
    size_t run_count;
    size_t unread; // folders left out as too old or too many

    struct run_group night;
    struct run_group *jobs; // the night's runs by job, in order of first start; none is damaged
    struct run_group *rows; // of the table: a run each, but a job's many runs share one
    struct device_share *devices;
    struct history_note *notes;
    size_t job_count, row_count, device_count, note_count;
    bool several_hosts; // among the devices
};

// Fills `history`, which need not be initialised. Call history_free whether or not it fails.
enum status history_load(struct history *history, struct history_request request,
                         struct error *error);
void history_free(struct history *history);

// The steps of history_load that follow the reading. False means that memory ran out.
bool history_link_runs(struct history *history);
bool history_group_runs(struct history *history);
bool history_gather_notes(struct history *history);

// The local noon that starts the night of `moment`, or the night so many later.
time_t history_night_start(time_t moment, int nights_later);
bool history_is_in_night(const struct history *history, const struct past_run *run);
// In `devices`, or `device_count` if it is not among them.
size_t history_device_index(const struct history *history, const struct past_worker *worker);

// Calls `visit` for the runs that need attention: the gravest first, and skipped runs last. `more`
// counts the runs of the same job and verdict that are left out after this one.
typedef void history_cause_visitor(void *context, const struct past_run *run, size_t more);
void history_for_each_cause(const struct history *history, void *context,
                            history_cause_visitor *visit);

// Each appends one form of the report.
void history_write_table(const struct history *history, struct text *text);
void history_write_junit(const struct history *history, struct text *text);
void history_write_html(const struct history *history, struct text *text);
void history_write_json(const struct history *history, struct text *text);

#endif
