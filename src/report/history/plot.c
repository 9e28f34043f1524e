#include "report/history/plot.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

// These lengths are in units of the SVG view box, which are about a pixel each.
enum {
    WIDTH = 340,
    HEIGHT = 176,
    TOP = 8,
    BOTTOM = HEIGHT - 34,
    RIGHT = WIDTH - 14,
    DIGIT_WIDTH = 7,
    TREND_WIDTH = 110,
    TREND_HEIGHT = 24,
};

#define MAX_DOTS 40
#define MAX_TICKS 6
#define GRID_COLUMNS 64
#define GRID_ROWS 40
#define SHADES 12

// A scale maps the values from `low` to `high` onto the positions from `start` to `end`.
struct scale {
    double low, high, start, end;
    bool logarithmic;
    size_t left_out;
};

static struct scale empty_scale(double start, double end) {
    return (struct scale){.low = INFINITY, .high = -INFINITY, .start = start, .end = end};
}

static void include(struct scale *scale, double value) {
    if (isfinite(value)) {
        scale->low = fmin(scale->low, value);
        scale->high = fmax(scale->high, value);
    } else {
        scale->left_out++;
    }
}

// Returns half of the scale's range, since the whole of it may overflow a double.
static double half_span(const struct scale *scale) {
    return scale->high / 2 - scale->low / 2;
}

static double position(const struct scale *scale, double value) {
    double share = 0.5;
    if (scale->logarithmic)
        share = (log(value) - log(scale->low)) / (log(scale->high) - log(scale->low));
    else if (half_span(scale) > 0)
        share = (value / 2 - scale->low / 2) / half_span(scale);
    return scale->start + share * (scale->end - scale->start);
}

struct ticks {
    double values[MAX_TICKS];
    int count, digits;
};

// Chooses round values within the scale to label.
static struct ticks choose_ticks(const struct scale *scale) {
    struct ticks ticks = {.digits = 6};
    double rough = half_span(scale) / 2, largest = fmax(fabs(scale->low), fabs(scale->high));
    if (scale->logarithmic) {
        double first = ceil(log10(scale->low)), last = floor(log10(scale->high));
        double stride = ceil((last - first + 1) / 5);
        for (; first + ticks.count * stride <= last; ticks.count++)
            ticks.values[ticks.count] = pow(10, first + ticks.count * stride);
        return ticks;
    }
    if (rough <= largest * 1e-14 || rough < DBL_MIN) {
        ticks.values[ticks.count++] = scale->low;
        return ticks;
    }
    double unit = pow(10, floor(log10(rough))), leading = rough / unit;
    double step = unit * (leading > 6 ? 10 : leading > 2.5 ? 5 : leading > 1.2 ? 2 : 1);
    double first = ceil(scale->low / step);
    for (; ticks.count < MAX_TICKS && (first + ticks.count) * step <= scale->high; ticks.count++)
        ticks.values[ticks.count] = (first + ticks.count) * step;
    ticks.digits = (int)fmax(ticks.digits, ceil(log10(largest / step)) + 1);
    return ticks;
}

static struct label tick_label(const struct ticks *ticks, int index) {
    return label_format("%.*g", ticks->digits, ticks->values[index]);
}

static void open_figure(struct markup *page, const char *title) {
    MARKUP_LITERAL(page, "<figure>");
    markup_element(page, "figcaption", "%s", title);
    MARKUP_LITERAL(page, "<svg role=\"img\"");
    markup_attribute(page, "aria-label", "A plot of %s", title);
    markup_attribute(page, "viewBox", "0 0 %d %d", WIDTH, HEIGHT);
    MARKUP_LITERAL(page, ">");
}

static void close_figure(struct markup *page, size_t left_out) {
    if (left_out > 0)
        markup_element(page, "span", "%zu missing or not finite", left_out);
    MARKUP_LITERAL(page, "</p></figure>\n");
}

static void write_label(struct markup *page, double x, double y, const char *anchor,
                        const char *label) {
    MARKUP_LITERAL(page, "<text");
    markup_attribute(page, "x", "%.0f", x);
    markup_attribute(page, "y", "%.0f", y);
    markup_attribute(page, "text-anchor", "%s", anchor);
    MARKUP_LITERAL(page, ">");
    markup_text(page, "%s", label);
    MARKUP_LITERAL(page, "</text>");
}

static void write_x_axis(struct markup *page, struct plot_axis axis, const struct scale *x) {
    struct ticks ticks = axis.first ? (struct ticks){0} : choose_ticks(x);
    for (int i = 0; i < ticks.count; i++)
        write_label(page, position(x, ticks.values[i]), BOTTOM + 16, "middle",
                    tick_label(&ticks, i).text);
    if (axis.first) {
        write_label(page, x->start, BOTTOM + 16, "start", axis.first);
        write_label(page, x->end, BOTTOM + 16, "end", axis.last);
    }
    write_label(page, (x->start + x->end) / 2, HEIGHT - 4, "middle", axis.name);
}

// Draws the y axis. Returns the x at which the plot starts, to the right of the labels.
static double write_y_axis(struct markup *page, const struct scale *y) {
    struct ticks ticks = choose_ticks(y);
    double left = 0;
    for (int i = 0; i < ticks.count; i++)
        left = fmax(left, 8.0 + DIGIT_WIDTH * snprintf(NULL, 0, "%s", tick_label(&ticks, i).text));
    for (int i = 0; i < ticks.count; i++) {
        double at = position(y, ticks.values[i]);
        MARKUP_LITERAL(page, "<path class=\"rule\"");
        markup_attribute(page, "d", "M%.0f %.1fH%d", left, at, RIGHT);
        MARKUP_LITERAL(page, "/>");
        write_label(page, left - 6, at + 4, "end", tick_label(&ticks, i).text);
    }
    return left;
}

static double x_of(const struct plot_curve *curve, size_t index) {
    return curve->x ? curve->x[index] : (double)index;
}

static double y_of(const struct plot_curve *curve, size_t index) {
    return curve->y[index * (curve->gap + 1)];
}

// Draws a curve. Of the points that share a column of pixels it draws only the extremes, so that no
// peak is lost.
static void write_line(struct markup *page, const struct plot_curve *curve, const struct scale *x,
                       const struct scale *y) {
    MARKUP_LITERAL(page, "<path class=\"line\" d=\"");
    bool joined = false;
    for (size_t first = 0, end = 0; first < curve->count; first = end) {
        double column = position(x, x_of(curve, first));
        struct scale seen = empty_scale(0, 0);
        do
            include(&seen, y_of(curve, end++));
        while (end < curve->count && position(x, x_of(curve, end)) < column + 1);
        bool drawn = seen.low <= seen.high;
        // A stroke starts with a line of no length, so that a point without neighbours shows.
        if (drawn)
            markup_text(page, joined ? "L%.1f %.1f" : "M%.1f %.1fh0", column,
                        position(y, seen.low));
        if (seen.low < seen.high)
            markup_text(page, "V%.1f", position(y, seen.high));
        joined = drawn;
    }
    MARKUP_LITERAL(page, "\"/>");
}

static void write_dots(struct markup *page, const struct plot_curve *curve, const struct scale *x,
                       const struct scale *y) {
    for (size_t i = 0; i < curve->count; i++) {
        if (!isfinite(y_of(curve, i)))
            continue;
        MARKUP_LITERAL(page, "<circle");
        markup_attribute(page, "cx", "%.1f", position(x, x_of(curve, i)));
        markup_attribute(page, "cy", "%.1f", position(y, y_of(curve, i)));
        MARKUP_LITERAL(page, " r=\"2.6\">");
        markup_element(page, "title", "%.9g", y_of(curve, i));
        MARKUP_LITERAL(page, "</circle>");
    }
}

// Returns true for values such as 1, 10, 100, 1000, which a linear scale would crowd into one
// corner.
static bool is_geometric(const struct plot_curve *curve, const struct scale *x) {
    return curve->x && curve->count > 2 && x->low > 0 && x->high >= 100 * x->low &&
           curve->x[curve->count / 2] < x->high / 4;
}

static struct label colour_of(const struct plot_curve *curves, size_t index) {
    return curves[index].faint ? (struct label){"faint"} : label_format("colour%zu", index);
}

void plot_legend_entry(struct markup *page, const char *css_class, const char *label) {
    MARKUP_LITERAL(page, "<span><i");
    markup_attribute(page, "class", "%s", css_class);
    MARKUP_LITERAL(page, "></i>");
    markup_text(page, "%s", label);
    MARKUP_LITERAL(page, "</span>");
}

void plot_curves(struct markup *page, const char *title, struct plot_axis across,
                 const struct plot_curve *curves, size_t curve_count) {
    struct scale x = empty_scale(0, RIGHT), y = empty_scale(BOTTOM, TOP);
    size_t left_out = 0;
    for (size_t i = 0; i < curve_count; i++) {
        for (size_t j = 0; j < curves[i].count; j++) {
            include(&x, x_of(&curves[i], j));
            include(&y, y_of(&curves[i], j));
            left_out += !curves[i].faint && !isfinite(y_of(&curves[i], j));
        }
    }
    x.logarithmic = is_geometric(&curves[0], &x);
    open_figure(page, title);
    if (y.low <= y.high) {
        x.start = write_y_axis(page, &y);
        write_x_axis(page, across, &x);
    }
    for (size_t i = curve_count; i-- > 0;) {
        MARKUP_LITERAL(page, "<g");
        markup_attribute(page, "class", "%s", colour_of(curves, i).text);
        MARKUP_LITERAL(page, ">");
        write_line(page, &curves[i], &x, &y);
        if (curves[i].count <= MAX_DOTS && !curves[i].faint)
            write_dots(page, &curves[i], &x, &y);
        MARKUP_LITERAL(page, "</g>");
    }
    MARKUP_LITERAL(page, "</svg><p class=\"legend\">");
    for (size_t i = 0; i < curve_count; i++)
        if (*curves[i].name.text)
            plot_legend_entry(page, colour_of(curves, i).text, curves[i].name.text);
    close_figure(page, left_out);
}

// These are a grid's values, averaged down to as many cells as can be seen.
struct cells {
    size_t rows, columns;
    double means[GRID_ROWS * GRID_COLUMNS];
    int counts[GRID_ROWS * GRID_COLUMNS];
};

static void downsample(const struct plot_grid *grid, struct cells *cells) {
    cells->rows = grid->rows < GRID_ROWS ? grid->rows : GRID_ROWS;
    cells->columns = grid->columns < GRID_COLUMNS ? grid->columns : GRID_COLUMNS;
    for (size_t i = 0; i < grid->rows * grid->columns; i++) {
        size_t cell = i / grid->columns * cells->rows / grid->rows * cells->columns +
                      i % grid->columns * cells->columns / grid->columns;
        if (!isfinite(grid->values[i]))
            continue;
        double weight = 1.0 / ++cells->counts[cell];
        cells->means[cell] = cells->means[cell] * (1 - weight) + grid->values[i] * weight;
    }
}

static void write_cells(struct markup *page, const struct cells *cells,
                        const struct scale *shades) {
    for (int shade = 0; shade < SHADES; shade++) {
        MARKUP_LITERAL(page, "<path");
        markup_attribute(page, "opacity", "%.2f", (shade + 1.0) / SHADES);
        MARKUP_LITERAL(page, " d=\"");
        for (size_t i = 0; i < cells->rows * cells->columns; i++)
            if (cells->counts[i] &&
                fmax(fmin(floor(position(shades, cells->means[i])), SHADES - 1), 0) == shade)
                markup_text(page, "M%zu %zuh1v1h-1z", i % cells->columns, i / cells->columns);
        MARKUP_LITERAL(page, "\"/>");
    }
}

void plot_grid(struct markup *page, const char *title, const struct plot_grid *grid) {
    enum {
        LEFT = 20
    };
    struct cells cells = {0};
    downsample(grid, &cells);
    struct scale shades = empty_scale(0, SHADES), x = empty_scale(LEFT, RIGHT);
    for (size_t i = 0; i < grid->rows * grid->columns; i++)
        include(&shades, grid->values[i]);
    open_figure(page, title);
    MARKUP_LITERAL(page, "<g class=\"heat\"");
    markup_attribute(page, "transform", "translate(%d %d) scale(%.4f %.4f)", LEFT, TOP,
                     (RIGHT - LEFT) / (double)cells.columns, (BOTTOM - TOP) / (double)cells.rows);
    MARKUP_LITERAL(page, ">");
    write_cells(page, &cells, &shades);
    MARKUP_LITERAL(page, "</g>");
    write_x_axis(page, grid->across, &x);
    MARKUP_LITERAL(page, "</svg><p class=\"legend\"><span>&darr;");
    markup_text(page, " %s: %s to %s", grid->down.name, grid->down.first, grid->down.last);
    MARKUP_LITERAL(page, "</span>");
    if (shades.low <= shades.high) {
        MARKUP_LITERAL(page, "<span>");
        markup_text(page, "%.4g ", shades.low);
        MARKUP_LITERAL(page, "<i class=\"ramp\"></i>");
        markup_text(page, "%.4g", shades.high);
        MARKUP_LITERAL(page, "</span>");
    }
    close_figure(page, shades.left_out);
}

void plot_trend(struct markup *page, const double *values, size_t count) {
    struct scale x = empty_scale(3, TREND_WIDTH - 3), y = empty_scale(TREND_HEIGHT - 3, 3);
    for (size_t i = 0; i < count; i++) {
        include(&x, (double)i);
        include(&y, values[i]);
    }
    if (count < 2 || y.low > y.high)
        return;
    MARKUP_LITERAL(page, "<svg class=\"trend colour0\" role=\"img\"");
    markup_attribute(page, "viewBox", "0 0 %d %d", TREND_WIDTH, TREND_HEIGHT);
    MARKUP_LITERAL(page, ">");
    markup_element(page, "title", "%zu runs, between %.7g and %.7g", count, y.low, y.high);
    write_line(page, &(struct plot_curve){.y = values, .count = count}, &x, &y);
    if (isfinite(values[count - 1])) {
        MARKUP_LITERAL(page, "<circle");
        markup_attribute(page, "cx", "%.1f", x.end);
        markup_attribute(page, "cy", "%.1f", position(&y, values[count - 1]));
        MARKUP_LITERAL(page, " r=\"2.5\"/>");
    }
    MARKUP_LITERAL(page, "</svg>");
}
