// This file writes the report as one HTML page. The page has no script, and its content security
// policy forbids loading anything.
#include "report/history/page.h"

#include <stdlib.h>
#include <string.h>

#include "base/version.h"
#include "report/history/plot.h"
#include "report/history/wording.h"

#define COLOURS 9 // style.css defines so many: enough for eight GPUs and the CPU

static const char *night_css_class(const struct history *history) {
    const struct run_group *night = &history->night;
    for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        if (night->verdicts[verdict] > 0 &&
            strcmp(past_run_verdicts[verdict].css_class, "bad") == 0)
            return "bad";
    bool warns = night->attention_count > 0 || night->count == 0;
    for (size_t i = 0; i < history->note_count; i++)
        warns |= strcmp(history->notes[i].css_class, "warn") == 0;
    return warns ? "warn" : "good";
}

static void write_head(const struct history *history, struct markup *page) {
    MARKUP_LITERAL(page,
                   "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                   "<meta http-equiv=\"Content-Security-Policy\" "
                   "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
                   "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                   "<title>");
    markup_text(page, "%s", wording_headline(history).text);
    MARKUP_LITERAL(page, " &middot; ");
    markup_text(page, "%s", wording_period(history).text);
    MARKUP_LITERAL(page, "</title>\n");
    // The style sheet is part of the program, and holds no text from a record.
    text_format(page->text, "<style>\n%s</style>\n</head>\n", page_style);
}

static void write_total(struct markup *page, const char *name, struct label value) {
    if (*value.text) {
        MARKUP_LITERAL(page, "<div>");
        markup_element(page, "dt", "%s", name);
        markup_element(page, "dd", "%s", value.text);
        MARKUP_LITERAL(page, "</div>");
    }
}

static void write_verdict_bar(const struct run_group *night, struct markup *page) {
    MARKUP_LITERAL(page, "<div class=\"bar\">");
    for (int verdict = VERDICT_COUNT - 1; verdict >= 0; verdict--) {
        if (night->verdicts[verdict] == 0)
            continue;
        MARKUP_LITERAL(page, "<i");
        markup_attribute(page, "class", "%s", past_run_verdicts[verdict].css_class);
        markup_attribute(page, "style", "flex-grow:%zu", night->verdicts[verdict]);
        MARKUP_LITERAL(page, "></i>");
    }
    MARKUP_LITERAL(page, "</div><p class=\"legend\">");
    for (int verdict = VERDICT_COUNT - 1; verdict >= 0; verdict--)
        if (night->verdicts[verdict] > 0)
            plot_legend_entry(
                page, past_run_verdicts[verdict].css_class,
                label_format("%zu %s", night->verdicts[verdict], past_run_verdicts[verdict].name)
                    .text);
    MARKUP_LITERAL(page, "</p>");
}

static void write_header(const struct history *history, struct markup *page) {
    const struct run_group *night = &history->night;
    MARKUP_LITERAL(page, "<header><p class=\"period\">gpubatch &middot; ");
    markup_text(page, "%s", wording_period(history).text);
    MARKUP_LITERAL(page, "</p>");
    markup_styled(page, "h1", night_css_class(history), "%s", wording_headline(history).text);
    MARKUP_LITERAL(page, "\n");
    if (night->count > 0) {
        write_verdict_bar(night, page);
        MARKUP_LITERAL(page, "<dl class=\"totals\">");
        write_total(page, "Jobs", label_format("%zu", history->job_count));
        write_total(page, "Run time", wording_duration(night->seconds));
        write_total(page, "Validated", wording_validated(night));
        write_total(page, "Cost", wording_cost(night->cost));
        write_total(page, "Energy", wording_energy(night->joules));
        MARKUP_LITERAL(page, "</dl>");
    }
    MARKUP_LITERAL(page, "</header>\n");
}

void page_write_tag(struct markup *page, const char *css_class, const char *label) {
    markup_styled(page, "span", label_format("tag %s", css_class).text, "%s", label);
}

static void open_item(struct markup *page, const char *css_class, const char *kind,
                      const struct past_run *run) {
    MARKUP_LITERAL(page, "<li>");
    page_write_tag(page, css_class, kind);
    MARKUP_LITERAL(page, "<div>");
    markup_element(page, "b", "%s", run->job);
    MARKUP_LITERAL(page, " ");
    markup_element(page, "small", "%s",
                   wording_params(&(struct run_group){.runs = &run, .count = 1}).text);
}

static void write_cause(void *context, const struct past_run *run, size_t more) {
    struct markup *page = context;
    open_item(page, past_run_verdicts[run->verdict].css_class, past_run_verdicts[run->verdict].name,
              run);
    markup_styled(page, "p", "cause", "%s", run->message);
    if (run->verdict != VERDICT_DAMAGED)
        markup_element(page, "small", "run %s", run->id);
    if (*wording_later_success(run).text) {
        MARKUP_LITERAL(page, "<small> &middot; ");
        markup_text(page, "%s", wording_later_success(run).text);
        MARKUP_LITERAL(page, "</small>");
    }
    if (more > 0) {
        MARKUP_LITERAL(page, "<p>");
        markup_element(page, "b", "and %zu more with this status", more);
        MARKUP_LITERAL(page, "</p>");
    }
    MARKUP_LITERAL(page, "</div></li>\n");
}

static void write_causes(const struct history *history, struct markup *page) {
    MARKUP_LITERAL(page,
                   "<section id=\"attention\"><h2>Needs attention</h2><ul class=\"card items\">\n");
    history_for_each_cause(history, page, write_cause);
    MARKUP_LITERAL(page, "</ul></section>\n");
}

static void write_notes(const struct history *history, struct markup *page) {
    MARKUP_LITERAL(page, "<section id=\"notes\"><h2>Worth knowing</h2><ul class=\"card items\">\n");
    for (size_t i = 0; i < history->note_count; i++) {
        const struct history_note *note = &history->notes[i];
        open_item(page, note->css_class, note->kind, note->run);
        MARKUP_LITERAL(page, " ");
        markup_styled(page, "span", "note", "%s", note->text);
        if (note->more > 0) {
            MARKUP_LITERAL(page, " ");
            markup_element(page, "small", "and %zu more run%s", note->more,
                           wording_plural((double)note->more));
        }
        MARKUP_LITERAL(page, "</div></li>\n");
    }
    MARKUP_LITERAL(page, "</ul></section>\n");
}

static void write_shares(const struct history *history, const struct run_group *row,
                         struct markup *page) {
    double *chunks = calloc(history->device_count + 1, sizeof *chunks), total = 0;
    page->text->failed |= !chunks;
    for (size_t i = 0; chunks && i < row->count; i++) {
        for (size_t j = 0; j < row->runs[i]->worker_count; j++) {
            const struct past_worker *worker = &row->runs[i]->workers[j];
            chunks[history_device_index(history, worker)] += worker->chunks;
            total += worker->chunks;
        }
    }
    MARKUP_LITERAL(page, "<td class=\"shares\"><div class=\"bar\">");
    for (size_t i = 0; total > 0 && i < history->device_count; i++) {
        if (chunks[i] == 0)
            continue;
        MARKUP_LITERAL(page, "<i");
        markup_attribute(page, "class", "colour%zu", i % COLOURS);
        markup_attribute(page, "style", "flex-grow:%.0f", chunks[i]);
        markup_attribute(page, "title", "%s: %s", wording_device(history->devices[i].worker).text,
                         wording_share(chunks[i] / total).text);
        MARKUP_LITERAL(page, "></i>");
    }
    MARKUP_LITERAL(page, "</div></td>");
    free(chunks);
}

// Writes a cell with its column's label, which shows on a narrow screen in place of the table's
// head.
static void write_cell(struct markup *page, const char *label, const char *value) {
    MARKUP_LITERAL(page, "<td");
    markup_attribute(page, "data-label", "%s", label);
    MARKUP_LITERAL(page, ">");
    markup_text(page, "%s", value);
    MARKUP_LITERAL(page, "</td>");
}

static void write_row(const struct history *history, const struct run_group *row,
                      struct markup *page) {
    const struct past_run *run = row->runs[0];
    MARKUP_LITERAL(page, "<tr><td>");
    page_write_tag(page, past_run_verdicts[row->verdict].css_class,
                   past_run_verdicts[row->verdict].name);
    MARKUP_LITERAL(page, "</td><th>");
    markup_text(page, "%s ", run->job);
    markup_element(page, "small", "%s", wording_row_params(row).text);
    MARKUP_LITERAL(page, "</th>");
    write_cell(page, "start", wording_start(history, row).text);
    write_cell(page, "time", wording_duration(row->seconds).text);
    write_shares(history, row, page);
    write_cell(page, "validated", wording_validated(row).text);
    write_cell(page, "bound by", row->bound_by);
    if (row->changes[CHANGE_DIFFERS] > 0) {
        MARKUP_LITERAL(page, "<td>");
        page_write_tag(page, "changed", wording_change(row).text);
        MARKUP_LITERAL(page, "</td>");
    } else {
        write_cell(page, "results", wording_change(row).text);
    }
    if (history->night.cost >= 0)
        write_cell(page, "cost", wording_cost(row->cost).text);
    if (history->night.joules >= 0)
        write_cell(page, "energy", wording_energy(row->joules).text);
    MARKUP_LITERAL(page, "</tr>\n");
}

static void write_rows(const struct history *history, struct markup *page) {
    MARKUP_LITERAL(
        page, "<section id=\"runs\"><h2>Runs</h2><div class=\"card\"><table class=\"runs\">"
              "<thead><tr><th>Status</th><th>Job</th><th>Start</th><th>Time</th><th>Devices</th>"
              "<th>Validated</th><th>Bound by</th><th>Results</th>");
    if (history->night.cost >= 0)
        MARKUP_LITERAL(page, "<th>Cost</th>");
    if (history->night.joules >= 0)
        MARKUP_LITERAL(page, "<th>Energy</th>");
    MARKUP_LITERAL(page, "</tr></thead><tbody>\n");
    for (size_t i = 0; i < history->row_count; i++)
        write_row(history, &history->rows[i], page);
    MARKUP_LITERAL(page, "</tbody></table></div></section>\n");
}

static void write_devices(const struct history *history, struct markup *page) {
    MARKUP_LITERAL(page,
                   "<section id=\"devices\"><h2>Devices <small>share of the chunks</small></h2>"
                   "<ul class=\"card devices\">\n");
    for (size_t i = 0; i < history->device_count; i++) {
        const struct device_share *device = &history->devices[i];
        const struct past_worker *worker = device->worker;
        MARKUP_LITERAL(page, "<li><div");
        markup_attribute(page, "title", "%s", worker->uuid);
        MARKUP_LITERAL(page, ">");
        markup_element(page, "b", "%s", wording_device(worker).text);
        MARKUP_LITERAL(page, " ");
        markup_element(page, "small", "%s %s", worker->name,
                       history->several_hosts ? worker->host : "");
        if (device->drops > 0)
            MARKUP_LITERAL(page, " <span class=\"tag warn\">dropped</span>");
        MARKUP_LITERAL(page, "</div><div class=\"meter\"><i");
        markup_attribute(page, "class", "colour%zu", i % COLOURS);
        markup_attribute(page, "style", "width:%.1f%%", 100 * device->share);
        MARKUP_LITERAL(page, "></i></div><div>");
        markup_element(page, "b", "%s", wording_share(device->share).text);
        MARKUP_LITERAL(page, " ");
        markup_element(page, "small", "%s of compute", wording_duration(device->seconds).text);
        MARKUP_LITERAL(page, "</div></li>\n");
    }
    MARKUP_LITERAL(page, "</ul></section>\n");
}

static void write_footer(const struct history *history, struct markup *page) {
    MARKUP_LITERAL(page, "<footer>");
    markup_text(page, "Made %s by gpubatch %s from %zu record%s.",
                wording_time(history->now, "%F %H:%M %Z").text, GPUBATCH_VERSION,
                history->run_count, wording_plural((double)history->run_count));
    if (history->unread > 0)
        markup_text(page, " Older ones not read: %zu.", history->unread);
    MARKUP_LITERAL(page, "</footer>\n");
}

void history_write_html(const struct history *history, struct text *text) {
    struct markup *page = &(struct markup){text};
    write_head(history, page);
    MARKUP_LITERAL(page, "<body>\n");
    write_header(history, page);
    MARKUP_LITERAL(page, "<main>\n");
    if (history->night.attention_count > 0)
        write_causes(history, page);
    if (history->note_count > 0)
        write_notes(history, page);
    if (history->row_count > 0)
        write_rows(history, page);
    page_write_results(history, page);
    if (history->device_count > 0)
        write_devices(history, page);
    if (history->job_count > 0)
        page_write_calendar(history, page);
    MARKUP_LITERAL(page, "</main>\n");
    write_footer(history, page);
    MARKUP_LITERAL(page, "</body>\n</html>\n");
}
