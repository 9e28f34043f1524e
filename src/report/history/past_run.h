// One folder of the logs, read back: what a report needs of its run.json, or why that is damaged.
#ifndef GPUBATCH_REPORT_HISTORY_PAST_RUN_H
#define GPUBATCH_REPORT_HISTORY_PAST_RUN_H

#include <time.h>

#include "base/arena.h"
#include "base/dtype.h"
#include "base/shape.h"

// The gravest first. Those before VERDICT_REDONE need attention.
enum verdict {
    VERDICT_MISMATCH,
    VERDICT_FAILED,
    VERDICT_SKIPPED,
    VERDICT_DAMAGED,
    VERDICT_INVALID,
    VERDICT_EXPECTATION_FAILED,
    VERDICT_INTERRUPTED,
    VERDICT_REDONE, // interrupted, and a later run took over
    VERDICT_OK,
    VERDICT_COUNT,
};

extern const struct verdict_traits {
    const char *name;
    const char *css_class; // a class of the page's style
    enum status status;
} verdicts[VERDICT_COUNT];

// How a run's digests compare with an earlier run's, the most noteworthy first.
enum change {
    CHANGE_DIFFERS,
    CHANGE_NEW_DATE, // the earlier run had another date, so a difference means nothing
    CHANGE_SAME,
    CHANGE_FIRST,
    CHANGE_NO_RESULTS,
    CHANGE_COUNT,
};

struct past_param {
    const char *name, *text;
    bool is_text, swept;
    enum dtype dtype; // with `element`, unless it is text
    union element element;
    double number; // NaN for text
};

struct past_output {
    const char *name, *digest, *dtype;
    struct shape shape;
    bool printed;
    const char *text;     // of a printed output of a few elements, else NULL
    double number;        // of a printed single element, else NaN
    const double *values; // of a printed array, on request; complex numbers as magnitudes
};

struct past_worker {
    const char *device, *name, *uuid, *host;
    double chunks, seconds;
};

struct past_drop {
    const char *device, *uuid, *cause;
};

// Strings are never NULL: what the record lacks is "". Counts are doubles, so that no record can
// overflow a total.
struct past_run {
    struct arena arena;
    const char *id; // the folder's name, borrowed
    const char *job, *job_file, *message, *host, *version, *bound_by;
    const char *params_text; // "cut=3.0, night=2026-03-01"
    enum verdict verdict;
    time_t started, ended;
    struct timespec modified; // orders the runs of one second
    double seconds, chunks_checked, chunks_on_gpu_runs, resumed_chunks, ranks;
    double cost, joules; // negative if unknown

    struct past_param *params;
    struct past_output *outputs;
    struct past_worker *workers;
    struct past_drop *drops;
    const char **notices;
    size_t param_count, swept_count, output_count, worker_count, drop_count, notice_count;

    // Hashes. `identity` is of the job's name and params; `series` leaves out dates that are not
    // swept, and `sweep` the swept values too.
    uint64_t identity, series, sweep, digests, inputs, definition;

    // Set by history_link_runs.
    const struct past_run *earlier;        // what the results are compared with
    const struct past_run *series_earlier; // the last run before it with results, in its series
    const struct past_run *later;          // if it is not ok, the next with its job file and params
    enum change change;
};

// Fills a zeroed `run` from LOGS/id. `started` stands in if the record gives no time. A damaged
// record is no failure: false means that memory ran out. Free `run->arena` either way.
bool past_run_read(struct past_run *run, const char *logs, const char *id, time_t started,
                   bool with_arrays);

const struct past_output *past_run_output(const struct past_run *run, const char *name);
const struct past_param *past_run_param(const struct past_run *run, const char *name);

static inline bool verdict_needs_attention(enum verdict verdict) {
    return verdict < VERDICT_REDONE;
}

#endif
