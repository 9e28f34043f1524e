// This module draws small plots as inline SVG, which the page's style sheet colours. A plot's size
// in bytes is bounded, however many values it shows. Values that are not finite are left out and
// counted. The functions only borrow their arguments.
#ifndef GPUBATCH_REPORT_HISTORY_PLOT_H
#define GPUBATCH_REPORT_HISTORY_PLOT_H

#include "base/label.h"
#include "report/history/markup.h"

#define PLOT_MAX_CURVES 6

struct plot_axis {
    const char *name;
    const char *first, *last; // the labels of its ends; NULL for a numeric scale
};

struct plot_curve {
    struct label name;   // the name in the legend, or ""
    const double *x, *y; // x must ascend; a NULL x counts from 0
    size_t count;
    size_t gap; // elements of `y` that lie between two of its values
    bool faint; // the curve is there only for comparison, and is drawn faintly
};

void plot_curves(struct markup *page, const char *title, struct plot_axis across,
                 const struct plot_curve *curves, size_t curve_count);

// A grid's values are in C order. plot_grid draws them as a heat map with row 0 on top. If there
// are more values than cells, a cell shows their mean.
struct plot_grid {
    const double *values;
    size_t rows, columns;
    struct plot_axis across, down; // both must have `first` and `last`
};

void plot_grid(struct markup *page, const char *title, const struct plot_grid *grid);

// Draws a sparkline: a line the size of a word, without axes.
void plot_trend(struct markup *page, const double *values, size_t count);

// Writes one entry of a legend: a swatch in the colour of `css_class`, and its label.
void plot_legend_entry(struct markup *page, const char *css_class, const char *label);

#endif
