// A past_run is one folder of the logs, read back. It holds what the morning report needs of the
// folder's run.json, or the reason why that record is damaged.
//
// A run's arena owns its strings and arrays. Its id and its links to other runs are borrowed.
#ifndef GPUBATCH_REPORT_HISTORY_PAST_RUN_H
#define GPUBATCH_REPORT_HISTORY_PAST_RUN_H

#include <time.h>

#include "base/arena.h"
#include "base/dtype.h"
#include "base/shape.h"

// A verdict is a run's status as the report shows it. They are listed gravest first, and those
// before VERDICT_REDONE need attention.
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
    const char *css_class; // a class in style.css
    enum status status;    // the exit status of `report --strict`
} past_run_verdicts[VERDICT_COUNT];

// Says how a run's digests compare with an earlier run's. The most noteworthy case is first.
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
    enum dtype dtype; // the type of `element`; neither is set for text
    union element element;
    double number; // NaN for text
};

struct past_output {
    const char *name, *digest, *dtype;
    struct shape shape;
    bool printed;
    const char *text;     // the printed value if it has only a few elements, else NULL
    double number;        // the printed value if it is one element, else NaN
    const double *values; // a printed array, if read `with_arrays`; complex ones as magnitudes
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
    struct timespec modified; // the record's mtime, which orders runs that start in one second
    double seconds, chunks_checked, chunks_on_gpu_runs, resumed_chunks, ranks;
    double cost, joules; // negative if unknown

    struct past_param *params;
    struct past_output *outputs;
    struct past_worker *workers;
    struct past_drop *drops;
    const char **notices;
    size_t param_count, swept_count, output_count, worker_count, drop_count, notice_count;

    // The report compares runs by these hashes.
    uint64_t identity;   // the job's name and params
    uint64_t series;     // as `identity`, but ignoring dates in params that are not swept
    uint64_t sweep;      // as `series`, but also ignoring the values of swept params
    uint64_t digests;    // the outputs' names and digests
    uint64_t inputs;     // the input files' paths, sizes and times
    uint64_t definition; // the job's text and its kernels' sources

    // history_link_runs sets the rest.
    const struct past_run *earlier;        // the run that the results are compared with
    const struct past_run *series_earlier; // the series' previous run that has results
    const struct past_run *later;          // the next attempt at the job, if this run is not ok
    enum change change;
};

// Fills a zeroed `run` from LOGS/id. `started` stands in if the record gives no time. A damaged
// record is no failure: this returns false only if memory runs out. Free `run->arena` either way.
bool past_run_read(struct past_run *run, const char *logs, const char *id, time_t started,
                   bool with_arrays);

// These return NULL if the run has none of that name. past_run_output also accepts a NULL run.
const struct past_output *past_run_output(const struct past_run *run, const char *name);
const struct past_param *past_run_param(const struct past_run *run, const char *name);

static inline bool verdict_needs_attention(enum verdict verdict) {
    return verdict < VERDICT_REDONE;
}

#endif
