// The phrases that the forms of the report share. They are not escaped.
#ifndef GPUBATCH_REPORT_HISTORY_WORDING_H
#define GPUBATCH_REPORT_HISTORY_WORDING_H

#include "report/history/history.h"

const char *wording_plural(double count);
struct label wording_time(time_t moment, const char *format); // local, as strftime
struct label wording_duration(double seconds);
struct label wording_share(double share);   // never rounded to 0% or 100%
struct label wording_cost(double cost);     // "" if unknown
struct label wording_energy(double joules); // likewise

struct label wording_period(const struct history *history);
struct label wording_headline(const struct history *history);
struct label wording_start(const struct history *history, const struct run_group *group);
struct label wording_verdicts(const struct run_group *group); // "7 ok, 1 failed"
struct label wording_validated(const struct run_group *group);
struct label wording_change(const struct run_group *group);
struct label wording_device(const struct past_worker *worker); // "GPU 0", "CPU"
struct label wording_params(const struct run_group *group);    // cut short; a count for many runs
struct label wording_row_params(const struct run_group *row);  // with the number of MPI ranks
struct label
wording_later_success(const struct past_run *run); // what a later run made of it, or ""

#endif
