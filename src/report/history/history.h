// A history is the log folder as the morning report sees it: one night's runs, compared with the
// earlier ones. history.c lists the folders, past_run.c reads each record, and links.c, groups.c
// and notes.c work out what to say. table.c, page.c, junit.c and night_json.c each write one form.
//
// A history owns all that it points to, apart from the strings of its request.
#ifndef GPUBATCH_REPORT_HISTORY_HISTORY_H
#define GPUBATCH_REPORT_HISTORY_HISTORY_H

#include "report/history/past_run.h"

#define SECONDS_PER_HOUR 3600
#define SECONDS_PER_DAY (24 * SECONDS_PER_HOUR)

// Says which runs to report on. With neither `night` nor `hours`, the report is of the latest night
// that has a run.
struct history_request {
    const char *logs;
    const char *night; // the date of the night's evening, or NULL
    double hours;      // length of a period that ends now; negative if not given
    bool show_all;     // --all: list every run, however many a job has
};

// A group holds several runs, oldest first, and their totals.
struct run_group {
    const struct past_run **runs;
    size_t count;
    size_t verdicts[VERDICT_COUNT], changes[CHANGE_COUNT], attention_count;
    enum verdict verdict; // the gravest verdict among the runs
    double seconds, chunks_checked, chunks_on_gpu_runs;
    double cost, joules;  // sums over the runs that record them; negative if none does
    const char *bound_by; // the stage that bounded most of the time, or ""
};

struct device_share {
    const struct past_worker *worker; // the first worker that used the device
    double chunks, seconds, share;
    size_t drops;
};

// A note tells an operator of something short of a failure. Runs of one job share a note.
struct history_note {
    const char *kind, *css_class;
    const struct past_run *run; // the first run that the note applies to
    const char *text;
    size_t more; // later runs that it applies to: of this job, or for a dropped GPU of any job
};

struct history {
    struct arena arena;
    struct history_request request;
    time_t now, from, until; // the night has the runs that ended in [from, until)

    struct past_run *runs; // all runs that were read, oldest first
    size_t run_count;
    size_t unread; // folders left out as too old or too many

    struct run_group night;
    struct run_group *jobs; // the night's runs by job, in order of first start; none is damaged
    struct run_group *rows; // the table's rows: one a run, but one for a job with many runs
    struct device_share *devices;
    struct history_note *notes;
    size_t job_count, row_count, device_count, note_count;
    bool several_hosts; // the devices are on more than one host
};

// Fills `history`, which need not be initialised. Call history_free whether or not it fails.
enum status history_load(struct history *history, struct history_request request,
                         struct error *error);
void history_free(struct history *history);

// history_load calls these in turn once the records are read. They return false if memory runs out.
bool history_link_runs(struct history *history);
bool history_group_runs(struct history *history);
bool history_gather_notes(struct history *history);

// Returns the local noon that starts the night of `moment`, moved by `nights_later` nights.
time_t history_night_start(time_t moment, int nights_later);
bool history_is_in_night(const struct history *history, const struct past_run *run);
// Returns the index of the worker's device in `devices`, or `device_count` if it is not there.
size_t history_device_index(const struct history *history, const struct past_worker *worker);

// Calls `visit` for the runs that need attention: the gravest first, and skipped runs last. `more`
// counts the runs of the same job and verdict that are left out after this one.
typedef void history_cause_visitor(void *context, const struct past_run *run, size_t more);
void history_for_each_cause(const struct history *history, void *context,
                            history_cause_visitor *visit);

// Each of these appends one form of the report, and sets `text->failed` if memory runs out.
void history_write_table(const struct history *history, struct text *text);
void history_write_junit(const struct history *history, struct text *text);
void history_write_html(const struct history *history, struct text *text);
void history_write_json(const struct history *history, struct text *text);

#endif
