#include "report/pace.h"

#include <math.h>
#include <string.h>

#include "base/display/printable.h"

#define NAME_COLUMNS 24
#define MIN_BAR_CELLS 10

void pace_observe(struct pace *pace, const struct progress *progress, double now) {
    int pass = (int)min_int64(atomic_load(&progress->pass), pace->plan->pass_count - 1);
    int64_t resumed = atomic_load(&progress->resumed_rows);
    int64_t rows = max_int64(atomic_load(&progress->rows), resumed);
    // The rate starts anew: rows from a checkpoint took no time, and each pass has its own speed.
    if (pass != pace->pass || resumed != pace->resumed_rows || rows < pace->rows) {
        pace->first_rows = rows;
        pace->first_time = now;
    }
    pace->pass = pass;
    pace->rows = rows;
    pace->resumed_rows = resumed;
    pace->rows_per_second =
        now > pace->first_time ? (double)(rows - pace->first_rows) / (now - pace->first_time) : 0;
}

static double share_done(const struct pace *pace) {
    int64_t rows = pace->plan->passes[pace->pass].program.rows;
    return pace->rows < rows ? (double)pace->rows / (double)rows : 1;
}

static struct label format_rate(const struct pass *pass, double rate) {
    static const char *const prefixes[] = {"", " k", " M", " G", " T"};
    if (pass->read_bytes > 0)
        return label_format(
            "%s/s", label_format_bytes(rate * pass->read_bytes / (double)pass->program.rows).text);
    size_t prefix = 0;
    for (; rate >= 999.5 && prefix + 1 < COUNT_OF(prefixes); prefix++)
        rate /= 1000;
    return label_format("%.3g%s rows/s", rate, prefixes[prefix]);
}

static struct label format_duration(double seconds) {
    const double hour = 3600, day = 24 * hour;
    if (seconds >= 2 * day)
        return label_format("%.0f days", seconds / day);
    int whole = (int)ceil(seconds);
    if (whole < hour)
        return label_format("%d:%02d", whole / 60, whole % 60);
    return label_format("%d:%02d:%02d", whole / 3600, whole / 60 % 60, whole % 60);
}

// Formats the share, rate and time left of the current pass only. Passes differ too much in cost
// for one to predict the next.
static struct label format_figures(const struct pace *pace) {
    const struct pass *pass = &pace->plan->passes[pace->pass];
    int passes = pace->plan->pass_count;
    struct label done =
        label_format("pass %d/%d, %d%%", pace->pass + 1, passes, (int)(100 * share_done(pace)));
    if (pace->rows_per_second <= 0 || pace->rows >= pass->program.rows)
        return done;
    double left = (double)(pass->program.rows - pace->rows) / pace->rows_per_second;
    return label_format("%s, %s, %s left%s", done.text,
                        format_rate(pass, pace->rows_per_second).text, format_duration(left).text,
                        pace->pass + 1 < passes ? " in the pass" : "");
}

void pace_write_line(const struct pace *pace, struct text *text) {
    text_append_printable(text, pace->plan->job->name);
    text_format(text, ": %s", format_figures(pace).text);
}

// Appends as much of the name as fits. Returns an upper bound of the columns that it took, since a
// character beyond ASCII may be one or two wide.
static int write_name(const char *name, int columns, struct text *text) {
    int taken = 0;
    while (*name) {
        struct printable shown = printable_next(&name, false);
        int width = (unsigned char)shown.text[0] < 0x80 ? (int)strlen(shown.text) : 2;
        if (taken + width > columns)
            break;
        text_format(text, "%s", shown.text);
        taken += width;
    }
    return taken;
}

void pace_write_bar(const struct pace *pace, int columns, bool colour, struct text *text) {
    struct label figures = format_figures(pace);
    int cells = columns - (int)strlen(figures.text) - (int)strlen(" [] ");
    if (cells > MIN_BAR_CELLS) {
        cells -= write_name(pace->plan->job->name,
                            (int)min_int64(cells - MIN_BAR_CELLS, NAME_COLUMNS), text);
        int filled = (int)(cells * share_done(pace));
        text_format(text, " [%s", colour ? "\033[32m" : "");
        for (int i = 0; i < filled; i++)
            text_append(text, "#", 1);
        text_format(text, "%s%*s] ", colour ? "\033[0m" : "", cells - filled, "");
    }
    text_format(text, "%.*s", columns, figures.text);
}
