// This file writes the page's results: a card for each run or sweep, which compares its values with
// the earlier ones.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/history/page.h"
#include "report/history/plot.h"
#include "report/history/wording.h"

#define MAX_CARDS 200
#define MAX_CARDS_OF_A_JOB 8
#define MAX_OUTPUTS 24
#define MAX_PLOTS 6
#define MAX_TREND_RUNS 366

struct past_run page_read_arrays(const struct history *history, const struct past_run *run,
                                 struct markup *page) {
    struct past_run copy = {0};
    if (run)
        page->text->failed |=
            !past_run_read(&copy, history->request.logs, run->id, run->started, true);
    return copy;
}

static bool differs(const struct past_output *output, const struct past_output *before) {
    return !before || strcmp(output->digest, before->digest) != 0;
}

static void write_trend(const struct past_run *run, const char *name, struct markup *page) {
    double values[MAX_TREND_RUNS];
    size_t first = MAX_TREND_RUNS;
    for (; run && first > 0; run = run->series_earlier) {
        const struct past_output *output = past_run_output(run, name);
        if (output)
            values[--first] = output->number;
    }
    plot_trend(page, values + first, MAX_TREND_RUNS - first);
}

static void write_difference(const struct past_run *run, const struct past_output *output,
                             struct markup *page) {
    const struct past_output *before = past_run_output(run->earlier, output->name);
    if (!run->earlier)
        return;
    if (!differs(output, before)) {
        MARKUP_LITERAL(page, "<small>same</small>");
        return;
    }
    struct label change = label_format("%s", before ? "differs" : "new");
    double ratio = before ? (output->number - before->number) / fabs(before->number) : NAN;
    if (isfinite(ratio) && ratio != 0)
        change = label_format(fabs(ratio) < 0.1 || fabs(ratio) > 1e3 ? "%+.2g%%" : "%+.0f%%",
                              100 * ratio);
    markup_styled(page, "span", run->change == CHANGE_DIFFERS ? "tag changed" : "drift", "%s",
                  change.text);
    if (before && before->text) {
        MARKUP_LITERAL(page, " ");
        markup_element(page, "small", "from %s", before->text);
    }
}

static void write_values(const struct past_run *run, struct markup *page) {
    MARKUP_LITERAL(page, "<ul class=\"values\">");
    for (size_t i = 0; i < run->output_count && i < MAX_OUTPUTS; i++) {
        const struct past_output *output = &run->outputs[i];
        MARKUP_LITERAL(page, "<li><div><p");
        markup_attribute(page, "title", "digest %s", output->digest);
        MARKUP_LITERAL(page, ">");
        markup_text(page, "%s ", output->name);
        if (output->text)
            markup_element(page, "b", "%s", output->text);
        else
            markup_element(page, "small", "%s %s", output->dtype,
                           shape_format(&output->shape).text);
        MARKUP_LITERAL(page, "</p> <p>");
        write_difference(run, output, page);
        MARKUP_LITERAL(page, "</p></div>");
        write_trend(run, output->name, page);
        MARKUP_LITERAL(page, "</li>\n");
    }
    MARKUP_LITERAL(page, "</ul>");
    if (run->output_count > MAX_OUTPUTS)
        markup_element(page, "small", "and %zu more in the record",
                       run->output_count - MAX_OUTPUTS);
}

static void plot_matrix(const char *title, const double *values, size_t rows, size_t columns,
                        struct markup *page) {
    bool by_column = columns <= rows;
    size_t count = by_column ? columns : rows;
    if (count > PLOT_MAX_CURVES) {
        struct label last_row = label_format("%zu", rows - 1);
        struct label last_column = label_format("%zu", columns - 1);
        struct plot_axis across = {"column", "0", last_column.text},
                         down = {"row", "0", last_row.text};
        plot_grid(page, title, &(struct plot_grid){values, rows, columns, across, down});
        return;
    }
    struct plot_curve curves[PLOT_MAX_CURVES];
    for (size_t i = 0; i < count; i++)
        curves[i] =
            (struct plot_curve){.name = label_format("%s %zu", by_column ? "column" : "row", i),
                                .y = values + (by_column ? i : i * columns),
                                .count = by_column ? rows : columns,
                                .gap = by_column ? columns - 1 : 0};
    plot_curves(page, title, (struct plot_axis){.name = by_column ? "row" : "column"}, curves,
                count);
}

// Plots a printed array. The axes before the last one are laid out as rows.
static void plot_array(const struct past_output *output, const struct past_run *earlier,
                       struct markup *page) {
    size_t count = (size_t)shape_elements(&output->shape);
    size_t columns = (size_t)output->shape.lengths[output->shape.rank - 1], rows = count / columns;
    bool is_complex = strncmp(output->dtype, "complex", strlen("complex")) == 0;
    struct label title = label_format(is_complex ? "abs(%s)" : "%s", output->name);
    if (rows > 1 && columns > 1) {
        plot_matrix(title.text, output->values, rows, columns, page);
        return;
    }
    struct plot_curve curves[2] = {{.y = output->values, .count = count}};
    const struct past_output *before = past_run_output(earlier, output->name);
    bool compared = before && before->values && differs(output, before);
    if (compared)
        curves[1] = (struct plot_curve){.name = wording_time(earlier->started, "%F %H:%M"),
                                        .y = before->values,
                                        .count = (size_t)shape_elements(&before->shape),
                                        .faint = true};
    plot_curves(page, title.text, (struct plot_axis){.name = "index"}, curves, 1 + compared);
}

static void write_arrays(const struct history *history, const struct past_run *run,
                         struct markup *page) {
    struct past_run now = page_read_arrays(history, run, page);
    struct past_run earlier = page_read_arrays(history, run->earlier, page);
    for (size_t i = 0, plots = 0; i < now.output_count && plots < MAX_PLOTS; i++) {
        if (now.outputs[i].values && !now.outputs[i].text) {
            plot_array(&now.outputs[i], &earlier, page);
            plots++;
        }
    }
    arena_free(&now.arena);
    arena_free(&earlier.arena);
}

static void write_card(const struct history *history, const struct past_run **runs, size_t count,
                       struct markup *page) {
    const struct past_run *run = runs[count - 1];
    size_t changed = 0;
    for (size_t i = 0; i < count; i++)
        changed += runs[i]->change == CHANGE_DIFFERS;
    MARKUP_LITERAL(page, "<article class=\"card\"><h3>");
    markup_text(page, "%s", run->job);
    if (run->verdict != VERDICT_OK && count == 1) {
        MARKUP_LITERAL(page, " ");
        page_write_tag(page, past_run_verdicts[run->verdict].css_class,
                       past_run_verdicts[run->verdict].name);
    }
    if (count > 1 && changed > 0) {
        MARKUP_LITERAL(page, " ");
        page_write_tag(page, "changed", label_format("%zu changed", changed).text);
    }
    MARKUP_LITERAL(page, "</h3><p><small>");
    if (count > 1) {
        markup_text(page, "a sweep of %zu points with results", count);
        MARKUP_LITERAL(page, "</small></p>");
        page_write_sweep_plots(history, runs, count, page);
    } else {
        markup_text(page, "%s", wording_params(&(struct run_group){.runs = runs, .count = 1}).text);
        if (run->earlier)
            markup_text(page, "%sagainst %s", *run->params_text ? "; " : "",
                        wording_time(run->earlier->started, "%F %H:%M").text);
        MARKUP_LITERAL(page, "</small></p>");
        write_values(run, page);
        write_arrays(history, run, page);
    }
    MARKUP_LITERAL(page, "</article>\n");
}

// Ties are broken by address, which is the order of time because the history's runs are sorted.
static int by_sweep_and_series(const void *left, const void *right) {
    const struct past_run *a = *(const struct past_run *const *)left;
    const struct past_run *b = *(const struct past_run *const *)right;
    if (a->sweep != b->sweep)
        return a->sweep < b->sweep ? -1 : 1;
    if (a->series != b->series)
        return a->series < b->series ? -1 : 1;
    return (a > b) - (a < b);
}

// Fills `runs` with the job's last run that has results from each series, and returns their number.
// The points of a sweep end up side by side.
static size_t choose_runs(const struct run_group *job, const struct past_run **runs) {
    size_t count = 0, kept = 0;
    for (size_t i = 0; i < job->count; i++)
        if (job->runs[i]->output_count > 0)
            runs[count++] = job->runs[i];
    qsort(runs, count, sizeof(void *), by_sweep_and_series);
    for (size_t i = 0; i < count; i++)
        if (i + 1 == count || runs[i + 1]->series != runs[i]->series)
            runs[kept++] = runs[i];
    return kept;
}

void page_write_results(const struct history *history, struct markup *page) {
    if (history->night.changes[CHANGE_NO_RESULTS] == history->night.count)
        return;
    const struct past_run **runs = calloc(history->night.count, sizeof(void *));
    page->text->failed |= !runs;
    MARKUP_LITERAL(page, "<section id=\"results\"><h2>Results</h2><div class=\"cards\">\n");
    size_t shown = 0, left_out = 0;
    for (size_t i = 0; runs && i < history->job_count; i++) {
        size_t count = choose_runs(&history->jobs[i], runs);
        for (size_t first = 0, end = 0, cards = 0; first < count; first = end) {
            while (end < count && runs[end]->sweep == runs[first]->sweep)
                end++;
            bool fits = cards++ < MAX_CARDS_OF_A_JOB && shown++ < MAX_CARDS;
            if (fits || history->request.show_all)
                write_card(history, runs + first, end - first, page);
            else
                left_out++;
        }
    }
    MARKUP_LITERAL(page, "</div>");
    if (left_out > 0) {
        MARKUP_LITERAL(page, "<p>");
        markup_element(page, "small", "and %zu more, which --all shows", left_out);
        MARKUP_LITERAL(page, "</p>");
    }
    MARKUP_LITERAL(page, "</section>\n");
    free(runs);
}
