// The parts of the HTML page. When memory runs out they set `text->failed`.
#ifndef GPUBATCH_REPORT_HISTORY_PAGE_H
#define GPUBATCH_REPORT_HISTORY_PAGE_H

#include "report/history/history.h"

extern const char page_style[]; // style.css

void page_write_results(const struct history *history, struct text *text);
void page_write_calendar(const struct history *history, struct text *text);

// The plots of a sweep's points, of which there are at least two.
void page_write_sweep_plots(const struct history *history, const struct past_run **points,
                            size_t count, struct text *text);

// Reads a run's record again, with its arrays. Free the copy's arena.
struct past_run page_read_arrays(const struct history *history, const struct past_run *run,
                                 struct text *text);

#endif
