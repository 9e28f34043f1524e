// These are the parts of the HTML page that page.c puts together. They borrow the history, and set
// `page->text->failed` when memory runs out.
#ifndef GPUBATCH_REPORT_HISTORY_PAGE_H
#define GPUBATCH_REPORT_HISTORY_PAGE_H

#include "report/history/history.h"
#include "report/history/markup.h"

extern const char page_style[]; // the content of style.css

// Writes a short label on a coloured ground, such as a run's status.
void page_write_tag(struct markup *page, const char *css_class, const char *label);

void page_write_results(const struct history *history, struct markup *page);
void page_write_calendar(const struct history *history, struct markup *page);

// Plots the results of a sweep, which must have at least two points.
void page_write_sweep_plots(const struct history *history, const struct past_run **points,
                            size_t count, struct markup *page);

// Reads a run's record again, this time with its arrays. A NULL run gives an empty copy. The caller
// frees the copy's arena.
struct past_run page_read_arrays(const struct history *history, const struct past_run *run,
                                 struct markup *page);

#endif
