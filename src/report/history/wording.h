// These functions make the phrases that the forms of the report share. They return them by value,
// and do not escape them.
#ifndef GPUBATCH_REPORT_HISTORY_WORDING_H
#define GPUBATCH_REPORT_HISTORY_WORDING_H

#include "report/history/history.h"

const char *wording_plural(double count); // "s", or "" for a count of 1
// Formats a time in the local zone, as strftime does.
struct label wording_time(time_t moment, const char *format);
struct label wording_duration(double seconds);
// Formats a share as a percentage, which it never rounds to 0% or 100%.
struct label wording_share(double share);
// These two return "" for a negative amount, which means unknown.
struct label wording_cost(double cost);
struct label wording_energy(double joules);

struct label wording_period(const struct history *history);   // "The last 24 hours"
struct label wording_headline(const struct history *history); // "2 of 3 runs need attention"
struct label wording_start(const struct history *history, const struct run_group *group);
struct label wording_verdicts(const struct run_group *group);  // "7 ok, 1 failed"
struct label wording_validated(const struct run_group *group); // "25%", "CPU only"
struct label wording_change(const struct run_group *group);    // "same", "3 changed"
struct label wording_device(const struct past_worker *worker); // "GPU 0", "CPU"
// Returns a single run's params, cut short if they are long, or else the number of runs.
struct label wording_params(const struct run_group *group);
// Does the same, and adds the number of MPI ranks.
struct label wording_row_params(const struct run_group *row);
// Says when the next attempt after a failed run ended ok. Returns "" if it did not.
struct label wording_later_success(const struct past_run *run);

#endif
