// The report as one HTML page. It has no script, and its policy forbids loading anything.
#include "report/history/page.h"

#include <stdlib.h>
#include <string.h>

#include "base/version.h"
#include "report/history/escape.h"
#include "report/history/wording.h"

#define COLOURS 9 // in style.css: enough for eight GPUs and the CPU

static const char *night_css_class(const struct history *history) {
    const struct run_group *night = &history->night;
    for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        if (night->verdicts[verdict] > 0 && strcmp(verdicts[verdict].css_class, "bad") == 0)
            return "bad";
    bool warns = night->attention_count > 0 || night->count == 0;
    for (size_t i = 0; i < history->note_count; i++)
        warns |= strcmp(history->notes[i].css_class, "warn") == 0;
    return warns ? "warn" : "good";
}

static void write_head(const struct history *history, struct text *text) {
    markup(text,
           "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
           "<meta http-equiv=\"Content-Security-Policy\" "
           "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
           "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
           "<title>%s &middot; %s</title>\n",
           wording_headline(history).text, wording_period(history).text);
    text_format(text, "<style>\n%s</style>\n</head>\n", page_style);
}

static void write_total(struct text *text, const char *name, struct label value) {
    if (*value.text)
        markup(text, "<div><dt>%s</dt><dd>%s</dd></div>", name, value.text);
}

static void write_header(const struct history *history, struct text *text) {
    const struct run_group *night = &history->night;
    markup(text, "<header><p class=\"period\">gpubatch &middot; %s</p><h1 class=\"%s\">%s</h1>\n",
           wording_period(history).text, night_css_class(history), wording_headline(history).text);
    if (night->count > 0) {
        markup(text, "<div class=\"bar\">");
        for (int verdict = VERDICT_COUNT - 1; verdict >= 0; verdict--)
            if (night->verdicts[verdict] > 0)
                markup(text, "<i class=\"%s\" style=\"flex-grow:%zu\"></i>",
                       verdicts[verdict].css_class, night->verdicts[verdict]);
        markup(text, "</div><p class=\"legend\">");
        for (int verdict = VERDICT_COUNT - 1; verdict >= 0; verdict--)
            if (night->verdicts[verdict] > 0)
                markup(text, "<span><i class=\"%s\"></i>%zu %s</span>", verdicts[verdict].css_class,
                       night->verdicts[verdict], verdicts[verdict].name);
        markup(text, "</p><dl class=\"totals\">");
        write_total(text, "Jobs", label_format("%zu", history->job_count));
        write_total(text, "Run time", wording_duration(night->seconds));
        write_total(text, "Validated", wording_validated(night));
        write_total(text, "Cost", wording_cost(night->cost));
        write_total(text, "Energy", wording_energy(night->joules));
        markup(text, "</dl>");
    }
    markup(text, "</header>\n");
}

static void open_item(struct text *text, const char *css_class, const char *kind,
                      const struct past_run *run) {
    markup(text, "<li><span class=\"tag %s\">%s</span><div><b>%s</b> <small>%s</small>", css_class,
           kind, run->job, wording_params(&(struct run_group){.runs = &run, .count = 1}).text);
}

static void write_cause(struct text *text, const struct past_run *run, size_t more) {
    open_item(text, verdicts[run->verdict].css_class, verdicts[run->verdict].name, run);
    markup(text, "<p class=\"cause\">%s</p>", run->message);
    if (run->verdict != VERDICT_DAMAGED)
        markup(text, "<small>run %s</small>", run->id);
    if (*wording_later_success(run).text)
        markup(text, "<small> &middot; %s</small>", wording_later_success(run).text);
    if (more > 0)
        markup(text, "<p><b>and %zu more with this status</b></p>", more);
    markup(text, "</div></li>\n");
}

static void write_causes(const struct history *history, struct text *text) {
    markup(text, "<section id=\"attention\"><h2>Needs attention</h2><ul class=\"card items\">\n");
    history_for_each_cause(history, text, write_cause);
    markup(text, "</ul></section>\n");
}

static void write_notes(const struct history *history, struct text *text) {
    markup(text, "<section id=\"notes\"><h2>Worth knowing</h2><ul class=\"card items\">\n");
    for (size_t i = 0; i < history->note_count; i++) {
        const struct history_note *note = &history->notes[i];
        open_item(text, note->css_class, note->kind, note->run);
        markup(text, " <span class=\"note\">%s</span>", note->text);
        if (note->more > 0)
            markup(text, " <small>and %zu more run%s</small>", note->more,
                   wording_plural((double)note->more));
        markup(text, "</div></li>\n");
    }
    markup(text, "</ul></section>\n");
}

static void write_shares(const struct history *history, const struct run_group *row,
                         struct text *text) {
    double *chunks = calloc(history->device_count + 1, sizeof *chunks), total = 0;
    text->failed |= !chunks;
    for (size_t i = 0; chunks && i < row->count; i++) {
        for (size_t j = 0; j < row->runs[i]->worker_count; j++) {
            const struct past_worker *worker = &row->runs[i]->workers[j];
            chunks[history_device_index(history, worker)] += worker->chunks;
            total += worker->chunks;
        }
    }
    markup(text, "<td class=\"shares\"><div class=\"bar\">");
    for (size_t i = 0; total > 0 && i < history->device_count; i++)
        if (chunks[i] > 0)
            markup(text, "<i class=\"colour%zu\" style=\"flex-grow:%.0f\" title=\"%s: %s\"></i>",
                   i % COLOURS, chunks[i], wording_device(history->devices[i].worker).text,
                   wording_share(chunks[i] / total).text);
    markup(text, "</div></td>");
    free(chunks);
}

// On a narrow screen the table has no head, and a cell shows its label.
static void write_cell(struct text *text, const char *label, const char *value) {
    markup(text, "<td data-label=\"%s\">%s</td>", label, value);
}

static void write_row(const struct history *history, const struct run_group *row,
                      struct text *text) {
    const struct past_run *run = row->runs[0];
    markup(text, "<tr><td><span class=\"tag %s\">%s</span></td><th>%s <small>%s</small></th>",
           verdicts[row->verdict].css_class, verdicts[row->verdict].name, run->job,
           wording_row_params(row).text);
    write_cell(text, "start", wording_start(history, row).text);
    write_cell(text, "time", wording_duration(row->seconds).text);
    write_shares(history, row, text);
    write_cell(text, "validated", wording_validated(row).text);
    write_cell(text, "bound by", row->bound_by);
    if (row->changes[CHANGE_DIFFERS] > 0)
        markup(text, "<td><span class=\"tag changed\">%s</span></td>", wording_change(row).text);
    else
        write_cell(text, "results", wording_change(row).text);
    if (history->night.cost >= 0)
        write_cell(text, "cost", wording_cost(row->cost).text);
    if (history->night.joules >= 0)
        write_cell(text, "energy", wording_energy(row->joules).text);
    markup(text, "</tr>\n");
}

static void write_rows(const struct history *history, struct text *text) {
    markup(text, "<section id=\"runs\"><h2>Runs</h2><div class=\"card\"><table class=\"runs\">"
                 "<thead><tr><th>Status</th><th>Job</th><th>Start</th><th>Time</th><th>Devices</th>"
                 "<th>Validated</th><th>Bound by</th><th>Results</th>");
    if (history->night.cost >= 0)
        markup(text, "<th>Cost</th>");
    if (history->night.joules >= 0)
        markup(text, "<th>Energy</th>");
    markup(text, "</tr></thead><tbody>\n");
    for (size_t i = 0; i < history->row_count; i++)
        write_row(history, &history->rows[i], text);
    markup(text, "</tbody></table></div></section>\n");
}

static void write_devices(const struct history *history, struct text *text) {
    markup(text, "<section id=\"devices\"><h2>Devices <small>share of the chunks</small></h2>"
                 "<ul class=\"card devices\">\n");
    for (size_t i = 0; i < history->device_count; i++) {
        const struct device_share *device = &history->devices[i];
        const struct past_worker *worker = device->worker;
        markup(text, "<li><div title=\"%s\"><b>%s</b> <small>%s %s</small>", worker->uuid,
               wording_device(worker).text, worker->name,
               history->several_hosts ? worker->host : "");
        if (device->drops > 0)
            markup(text, " <span class=\"tag warn\">dropped</span>");
        markup(text,
               "</div><div class=\"meter\"><i class=\"colour%zu\" style=\"width:%.1f%%\"></i></div>"
               "<div><b>%s</b> <small>%s of compute</small></div></li>\n",
               i % COLOURS, 100 * device->share, wording_share(device->share).text,
               wording_duration(device->seconds).text);
    }
    markup(text, "</ul></section>\n");
}

static void write_footer(const struct history *history, struct text *text) {
    markup(text, "<footer>Made %s by gpubatch " GPUBATCH_VERSION " from %zu record%s.",
           wording_time(history->now, "%F %H:%M %Z").text, history->run_count,
           wording_plural((double)history->run_count));
    if (history->unread > 0)
        markup(text, " Older ones not read: %zu.", history->unread);
    markup(text, "</footer>\n");
}

void history_write_html(const struct history *history, struct text *text) {
    write_head(history, text);
    markup(text, "<body>\n");
    write_header(history, text);
    markup(text, "<main>\n");
    if (history->night.attention_count > 0)
        write_causes(history, text);
    if (history->note_count > 0)
        write_notes(history, text);
    if (history->row_count > 0)
        write_rows(history, text);
    page_write_results(history, text);
    if (history->device_count > 0)
        write_devices(history, text);
    if (history->job_count > 0)
        page_write_calendar(history, text);
    markup(text, "</main>\n");
    write_footer(history, text);
    markup(text, "</body>\n</html>\n");
}
