// This file plots a sweep. The swept param with the most values lies along the x axis. Each
// combination of the others is a curve or, if they are many, a row of a heat map.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/history/page.h"
#include "report/history/plot.h"

#define MAX_PLOTS 6
#define MAX_CELLS 1000000 // a larger grid would be mostly empty, and is not drawn

struct point {
    const struct past_run *run;
    size_t row, column;
};

struct layout {
    const struct history *history;
    struct arena arena;
    struct point *points;
    size_t count, rows, columns;
    const char *across;               // the name of the param along the x axis
    const struct past_run **row_runs; // a run of each row
    double *x;                        // each column's value; NULL unless all are numbers
    struct label first, last;         // the values at the ends of `across`
};

static int compare_param(const struct past_run *a, const struct past_run *b, const char *name) {
    const struct past_param *left = past_run_param(a, name), *right = past_run_param(b, name);
    if (!left || !right)
        return !right - !left;
    if (left->is_text != right->is_text)
        return left->is_text - right->is_text;
    if (!left->is_text && left->number != right->number)
        return left->number < right->number ? -1 : 1;
    return text_compare_naturally(left->text, right->text);
}

static int by_column(const void *left, const void *right, void *across) {
    return compare_param(((const struct point *)left)->run, ((const struct point *)right)->run,
                         across);
}

static int by_row(const void *left, const void *right, void *across) {
    const struct past_run *a = ((const struct point *)left)->run;
    const struct past_run *b = ((const struct point *)right)->run;
    int order = 0;
    for (size_t i = 0; order == 0 && i < a->param_count; i++)
        if (a->params[i].swept && strcmp(a->params[i].name, across) != 0)
            order = compare_param(a, b, a->params[i].name);
    return order;
}

// Gives each point its column, by the param `across`, or with `as_rows` its row, by the other swept
// params. Sorts the points in that order, and returns the number of columns or rows.
static size_t number_points(struct layout *layout, const char *across, bool as_rows) {
    int (*compare)(const void *, const void *, void *) = as_rows ? by_row : by_column;
    struct point *points = layout->points;
    qsort_r(points, layout->count, sizeof *points, compare, (void *)across);
    size_t number = 0;
    for (size_t i = 0; i < layout->count; i++) {
        number += i > 0 && compare(&points[i - 1], &points[i], (void *)across) != 0;
        *(as_rows ? &points[i].row : &points[i].column) = number;
    }
    return number + 1;
}

static struct label short_value(const struct past_param *param) {
    enum {
        MAX_BYTES = 20
    };
    const char *text = param ? param->text : "";
    const char *tail = text + (strlen(text) > MAX_BYTES ? strlen(text) - MAX_BYTES : 0);
    while (text_continues_character(*tail))
        tail++;
    return label_format("%s%s", tail > text ? "..." : "", tail);
}

// Lists the run's swept params as name=value, apart from `skipped`.
static struct label name_point(const struct past_run *run, const char *skipped) {
    struct label name = {""};
    for (size_t i = 0; i < run->param_count; i++)
        if (run->params[i].swept && strcmp(run->params[i].name, skipped) != 0)
            name = label_format("%s%s%s=%s", name.text, *name.text ? ", " : "", run->params[i].name,
                                short_value(&run->params[i]).text);
    return name;
}

// Chooses the param along the x axis, and places the points. Returns false if memory runs out.
static bool lay_out(struct layout *layout) {
    const struct past_run *run = layout->points[0].run;
    for (size_t i = 0; i < run->param_count; i++) {
        size_t values =
            run->params[i].swept ? number_points(layout, run->params[i].name, false) : 0;
        if (values > layout->columns) {
            layout->columns = values;
            layout->across = run->params[i].name;
        }
    }
    layout->rows = number_points(layout, layout->across, true);
    number_points(layout, layout->across, false);
    layout->row_runs = arena_allocate(&layout->arena, layout->rows, sizeof(void *));
    layout->x = arena_allocate(&layout->arena, layout->columns, sizeof *layout->x);
    if (!layout->row_runs || !layout->x)
        return false;
    bool numeric = true;
    for (size_t i = 0; i < layout->count; i++) {
        const struct point *point = &layout->points[i];
        const struct past_param *param = past_run_param(point->run, layout->across);
        layout->row_runs[point->row] = point->run;
        layout->x[point->column] = param ? param->number : NAN;
        numeric &= isfinite(layout->x[point->column]) && param->dtype != DTYPE_BOOL;
        *(i == 0 ? &layout->first : &layout->last) = short_value(param);
    }
    layout->x = numeric ? layout->x : NULL;
    return true;
}

static void plot_scalar(const struct layout *layout, const char *name, double *values,
                        struct markup *page) {
    for (size_t i = 0; i < layout->rows * layout->columns; i++)
        values[i] = NAN;
    for (size_t i = 0; i < layout->count; i++) {
        const struct point *point = &layout->points[i];
        const struct past_output *output = past_run_output(point->run, name);
        values[point->row * layout->columns + point->column] = output ? output->number : NAN;
    }
    struct plot_axis across = {layout->across, layout->first.text, layout->last.text};
    if (layout->rows > PLOT_MAX_CURVES) {
        struct label first = name_point(layout->row_runs[0], layout->across);
        struct label last = name_point(layout->row_runs[layout->rows - 1], layout->across);
        plot_grid(
            page, name,
            &(struct plot_grid){
                values, layout->rows, layout->columns, across, {"rows", first.text, last.text}});
        return;
    }
    struct plot_curve curves[PLOT_MAX_CURVES];
    for (size_t row = 0; row < layout->rows; row++)
        curves[row] = (struct plot_curve){.name = name_point(layout->row_runs[row], layout->across),
                                          .x = layout->x,
                                          .y = values + row * layout->columns,
                                          .count = layout->columns};
    across.first = layout->x ? NULL : across.first;
    plot_curves(page, name, across, curves, layout->rows);
}

// Plots an array output as a curve for each of a few points, spread evenly over the sweep.
static void plot_arrays(const struct layout *layout, const char *name, struct markup *page) {
    struct past_run copies[PLOT_MAX_CURVES];
    struct plot_curve curves[PLOT_MAX_CURVES];
    size_t wanted = layout->count < PLOT_MAX_CURVES ? layout->count : PLOT_MAX_CURVES, count = 0;
    for (size_t i = 0; i < wanted; i++) {
        const struct past_run *run = layout->points[i * (layout->count - 1) / (wanted - 1)].run;
        copies[i] = page_read_arrays(layout->history, run, page);
        const struct past_output *output = past_run_output(&copies[i], name);
        if (output && output->values)
            curves[count++] = (struct plot_curve){.name = name_point(run, ""),
                                                  .y = output->values,
                                                  .count = (size_t)shape_elements(&output->shape)};
    }
    if (count > 0)
        plot_curves(page, name, (struct plot_axis){.name = "index"}, curves, count);
    for (size_t i = 0; i < wanted; i++)
        arena_free(&copies[i].arena);
}

static void plot_outputs(struct layout *layout, struct markup *page) {
    size_t cells = layout->rows * layout->columns;
    double *values = arena_allocate(&layout->arena, cells, sizeof *values);
    page->text->failed |= !values;
    const struct past_run *run = layout->points[0].run;
    for (size_t i = 0, plots = 0; values && i < run->output_count && plots < MAX_PLOTS; i++) {
        const struct past_output *output = &run->outputs[i];
        plots += output->printed;
        if (output->printed && shape_elements(&output->shape) == 1)
            plot_scalar(layout, output->name, values, page);
        else if (output->printed)
            plot_arrays(layout, output->name, page);
    }
}

void page_write_sweep_plots(const struct history *history, const struct past_run **points,
                            size_t count, struct markup *page) {
    struct layout layout = {.history = history, .count = count, .across = ""};
    layout.points = arena_allocate(&layout.arena, count, sizeof *layout.points);
    for (size_t i = 0; layout.points && i < count; i++)
        layout.points[i].run = points[i];
    if (!layout.points || !lay_out(&layout))
        page->text->failed = true;
    else if (layout.rows * layout.columns <= MAX_CELLS)
        plot_outputs(&layout, page);
    arena_free(&layout.arena);
}
