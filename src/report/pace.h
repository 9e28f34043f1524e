// This module works out how far a run is and how fast it goes, from samples of its progress, and
// formats that as a line or a bar. It borrows the run's plan.
#ifndef GPUBATCH_REPORT_PACE_H
#define GPUBATCH_REPORT_PACE_H

#include "run/run.h"

// Start with `plan`, which must have a pass, and `first_time` set, and the rest zeroed.
struct pace {
    const struct plan *plan;
    int pass;
    int64_t rows, resumed_rows;
    // The rate is measured from this earlier sample.
    int64_t first_rows;
    double first_time;
    double rows_per_second; // 0 while unknown
};

// Takes a sample of the progress at the time `now`.
void pace_observe(struct pace *pace, const struct progress *progress, double now);

// Appends a line such as "name: pass 1/2, 42%, 1.20 GiB/s, 0:12 left in the pass"
void pace_write_line(const struct pace *pace, struct text *text);
// Appends the same figures with a bar, or as much of that as fits in `columns`.
void pace_write_bar(const struct pace *pace, int columns, bool colour, struct text *text);

#endif
