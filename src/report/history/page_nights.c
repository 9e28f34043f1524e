// This file writes the page's calendar: how each of the night's jobs fared on the nights before.
#include <stdlib.h>
#include <string.h>

#include "report/history/page.h"
#include "report/history/wording.h"

#define NIGHTS 30
#define MAX_JOBS 200

struct calendar_row {
    const char *job;
    struct calendar_cell {
        size_t runs, attention_count;
        enum verdict verdict; // the gravest verdict among the runs
        bool changed;
    } cells[NIGHTS];
};

// Fills the rows' cells. Returns whether any run is from before the last night.
static bool fill(const struct history *history, const time_t starts[], struct calendar_row *rows,
                 size_t row_count) {
    bool has_past = false;
    for (size_t i = 0; i < history->run_count; i++) {
        const struct past_run *run = &history->runs[i];
        if (run->ended < starts[0] || run->ended >= starts[NIGHTS] ||
            run->verdict == VERDICT_REDONE)
            continue;
        size_t night = NIGHTS - 1, row = 0;
        while (run->ended < starts[night])
            night--;
        while (row < row_count && strcmp(rows[row].job, run->job) != 0)
            row++;
        if (row == row_count)
            continue;
        struct calendar_cell *cell = &rows[row].cells[night];
        if (cell->runs++ == 0 || run->verdict < cell->verdict)
            cell->verdict = run->verdict;
        cell->attention_count += verdict_needs_attention(run->verdict);
        cell->changed |= run->change == CHANGE_DIFFERS;
        has_past |= night < NIGHTS - 1;
    }
    return has_past;
}

static void write_row(const struct calendar_row *row, const time_t starts[], struct markup *page) {
    MARKUP_LITERAL(page, "<li>");
    markup_element(page, "b", "%s", row->job);
    MARKUP_LITERAL(page, "<div>");
    for (size_t night = 0; night < NIGHTS; night++) {
        const struct calendar_cell *cell = &row->cells[night];
        if (cell->runs == 0) {
            MARKUP_LITERAL(page, "<i></i>");
            continue;
        }
        MARKUP_LITERAL(page, "<i");
        markup_attribute(page, "class", "%s",
                         cell->changed && !cell->attention_count
                             ? "changed"
                             : past_run_verdicts[cell->verdict].css_class);
        MARKUP_LITERAL(page, " title=\"");
        markup_text(page, "%s: %s", wording_time(starts[night], "%F").text,
                    past_run_verdicts[cell->verdict].name);
        if (cell->runs > 1)
            markup_text(page, ", %zu of %zu ok", cell->runs - cell->attention_count, cell->runs);
        markup_text(page, "%s", cell->changed ? ", results changed" : "");
        MARKUP_LITERAL(page, "\"></i>");
    }
    MARKUP_LITERAL(page, "</div></li>\n");
}

void page_write_calendar(const struct history *history, struct markup *page) {
    time_t last = history->request.hours < 0 ? history->from : history->now, starts[NIGHTS + 1];
    for (int night = 0; night <= NIGHTS; night++)
        starts[night] = history_night_start(last, night + 1 - NIGHTS);
    size_t count = history->job_count < MAX_JOBS ? history->job_count : MAX_JOBS;
    struct calendar_row *rows = calloc(count, sizeof *rows);
    page->text->failed |= !rows;
    for (size_t i = 0; rows && i < count; i++)
        rows[i].job = history->jobs[i].runs[0]->job;
    if (rows && fill(history, starts, rows, count)) {
        MARKUP_LITERAL(page, "<section id=\"nights\"><h2>Earlier nights ");
        markup_element(page, "small", "since %s", wording_time(starts[0], "%-d %b").text);
        MARKUP_LITERAL(page, "</h2><div class=\"card\"><ul class=\"nights\">\n");
        for (size_t i = 0; i < count; i++)
            write_row(&rows[i], starts, page);
        MARKUP_LITERAL(page, "</ul><p class=\"legend\"><span><i class=\"good\"></i>ok</span>"
                             "<span><i class=\"changed\"></i>results changed</span>"
                             "<span><i class=\"warn\"></i>skipped or interrupted</span>"
                             "<span><i class=\"bad\"></i>went wrong</span></p></div></section>\n");
    }
    free(rows);
}
