// This file writes the report as text for the terminal.
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/display/printable.h"
#include "report/history/wording.h"

#define MAX_COLUMN_WIDTH 32 // a longer cell is not cut: it pushes the rest of its row

enum column {
    COLUMN_STATUS,
    COLUMN_JOB,
    COLUMN_START,
    COLUMN_TIME,
    COLUMN_VALIDATED,
    COLUMN_BOUND,
    COLUMN_RESULTS,
    COLUMN_COST,
    COLUMN_PARAMS,
    COLUMN_COUNT,
};

struct line {
    struct label cells[COLUMN_COUNT];
};

static const struct line heading = {{{"status"},
                                     {"job"},
                                     {"start"},
                                     {"time"},
                                     {"validated"},
                                     {"bound by"},
                                     {"results"},
                                     {"cost"},
                                     {"params"}}};

static struct line make_line(const struct history *history, const struct run_group *row) {
    return (struct line){{
        [COLUMN_STATUS] = label_format("%s", past_run_verdicts[row->verdict].name),
        [COLUMN_JOB] = label_format("%s", row->runs[0]->job),
        [COLUMN_START] = wording_start(history, row),
        [COLUMN_TIME] = wording_duration(row->seconds),
        [COLUMN_VALIDATED] = wording_validated(row),
        [COLUMN_BOUND] = label_format("%s", row->bound_by),
        [COLUMN_RESULTS] = wording_change(row),
        [COLUMN_COST] = wording_cost(row->cost),
        [COLUMN_PARAMS] = wording_row_params(row),
    }};
}

// Appends what printf would print, with control characters as escapes so that the terminal does not
// obey a record's text. That includes line feeds: only end_line makes a new line.
PRINTF_LIKE(2, 3) static void put(struct text *text, const char *format, ...) {
    char *raw = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&raw, format, arguments);
    va_end(arguments);
    if (length < 0) {
        text->failed = true;
        return;
    }
    text_append_printable(text, raw);
    free(raw);
}

static void end_line(struct text *text) {
    text_append(text, "\n", 1);
}

static void write_section_title(struct text *text, const char *title) {
    end_line(text);
    put(text, "%s", title);
    end_line(text);
}

static int shown_width(const char *raw) {
    int width = 0;
    while (*raw) {
        struct printable shown = printable_next(&raw, false);
        width += shown.text[0] == '\\' ? (int)strlen(shown.text) : 1;
    }
    return width;
}

// Writes one line of the table. A column of width 0 is left out.
static void write_line(const struct line *line, const int widths[], struct text *text) {
    int gap = 0;
    for (enum column column = 0; column < COLUMN_COUNT; column++) {
        const char *cell = line->cells[column].text;
        if (widths[column] == 0)
            continue;
        if (*cell) {
            put(text, "%*s%s", gap, "", cell);
            gap = 0;
        }
        gap += 2 + (int)max_int64(widths[column] - shown_width(cell), 0);
    }
    end_line(text);
}

static void write_rows(const struct history *history, struct text *text) {
    int widths[COLUMN_COUNT] = {0};
    for (size_t i = 0; i < history->row_count; i++) {
        struct line line = make_line(history, &history->rows[i]);
        for (enum column column = 0; column < COLUMN_COUNT; column++) {
            int64_t width = min_int64(shown_width(line.cells[column].text), MAX_COLUMN_WIDTH);
            if (width > 0)
                widths[column] = (int)max_int64(max_int64(widths[column], width),
                                                shown_width(heading.cells[column].text));
        }
    }
    end_line(text);
    write_line(&heading, widths, text);
    for (size_t i = 0; i < history->row_count; i++) {
        struct line line = make_line(history, &history->rows[i]);
        write_line(&line, widths, text);
    }
}

static void write_subject(struct text *text, const char *kind, const struct past_run *run) {
    put(text, "  %s: %s", kind, run->job);
    if (*run->params_text)
        put(text, " (%s)", wording_params(&(struct run_group){.runs = &run, .count = 1}).text);
}

static void write_indented(struct text *text, int indent, const char *line) {
    put(text, "%*s%s", indent, "", line);
    end_line(text);
}

static void write_cause(void *context, const struct past_run *run, size_t more) {
    struct text *text = context;
    write_subject(text, past_run_verdicts[run->verdict].name, run);
    end_line(text);
    write_indented(text, 4, run->message);
    if (*wording_later_success(run).text)
        write_indented(text, 4, wording_later_success(run).text);
    if (run->verdict != VERDICT_DAMAGED) {
        put(text, "    run %s", run->id);
        end_line(text);
    }
    if (more > 0) {
        put(text, "  and %zu more with this status; --all lists them", more);
        end_line(text);
    }
}

static void write_notes(const struct history *history, struct text *text) {
    for (size_t i = 0; i < history->note_count; i++) {
        const struct history_note *note = &history->notes[i];
        write_subject(text, note->kind, note->run);
        put(text, ": %s", note->text);
        if (note->more > 0)
            put(text, " (and %zu more run%s)", note->more, wording_plural((double)note->more));
        end_line(text);
    }
}

static void write_devices(const struct history *history, struct text *text) {
    for (size_t i = 0; i < history->device_count; i++) {
        const struct device_share *device = &history->devices[i];
        const struct past_worker *worker = device->worker;
        put(text, "  %s", wording_device(worker).text);
        if (*worker->name)
            put(text, " (%s)", worker->name);
        if (history->several_hosts)
            put(text, " on %s", worker->host);
        put(text, ": %s of the chunks, %s of compute%s", wording_share(device->share).text,
            wording_duration(device->seconds).text, device->drops ? ", dropped" : "");
        end_line(text);
    }
}

static void write_totals(const struct run_group *night, struct text *text) {
    put(text, "%s; %s of run time", wording_verdicts(night).text,
        wording_duration(night->seconds).text);
    if (night->chunks_on_gpu_runs > 0)
        put(text, "; %s validated", wording_validated(night).text);
    if (night->cost >= 0)
        put(text, "; cost %s", wording_cost(night->cost).text);
    if (night->joules >= 0)
        put(text, "; %s", wording_energy(night->joules).text);
    end_line(text);
}

void history_write_table(const struct history *history, struct text *text) {
    put(text, "%s: %s", wording_period(history).text, wording_headline(history).text);
    end_line(text);
    if (history->night.count > 0)
        write_totals(&history->night, text);
    if (history->night.attention_count > 0)
        write_section_title(text, "Needs attention");
    history_for_each_cause(history, text, write_cause);
    if (history->note_count > 0)
        write_section_title(text, "Worth knowing");
    write_notes(history, text);
    if (history->row_count > 0)
        write_rows(history, text);
    if (history->device_count > 0)
        write_section_title(text, "Devices");
    write_devices(history, text);
}
