// Counts the rows, and notes where some of them start. Stretches of the file are scanned in
// parallel, each from its first line on. That line may lie inside quotes: then the stretch does not
// start where the one before it ended, and is scanned again from there.
#include <inttypes.h>
#include <stdlib.h>

#include "base/parallel.h"
#include "base/system.h"
#include "format/text/table.h"

enum {
    LEAST_STRETCH_BYTES = 64 << 10, // a read passes over half of this before its first row
    MOST_STRETCHES = 1 << 17,
    STRETCHES_A_TASK = 8,
};

// Lines count from the stretch's first.
struct tally {
    int64_t start, end; // offsets; `start` is negative if the scan failed
    int64_t rows, lines;
    int64_t gap_row, gap_line; // what precedes the first gap; `gap_row` is negative if none
};

struct scan {
    const struct source *source;
    const struct table *table;
    int64_t stretch_bytes;
    struct tally *tallies;
};

static int64_t stretch_start(const struct scan *scan, int64_t stretch) {
    return min_int64(scan->table->data.offset + stretch * scan->stretch_bytes,
                     scan->source->opened.st_size);
}

// pandas does not quote a label such as "# of items".
static bool could_be_data(const struct table *table, const struct row *comment) {
    struct splitter splitter = split_row(comment, table->dialect.delimiter);
    const struct pick *pick = table->picks, *end = pick + table->pick_count;
    int64_t column = 0;
    for (struct cell cell; split_next(&splitter, &cell); column++)
        for (; pick < end && pick->column == column; pick++)
            if (cell_classify(&table->notation, cell) > CELL_VALUE)
                return false;
    return column >= table->width && column <= table->most_cells;
}

static enum status check_comment(const struct source *source, const struct table *table,
                                 const struct row *comment, struct error *error) {
    if (source->options->given & DATASET_COMMENTS || !could_be_data(table, comment))
        return STATUS_OK;
    return fail_in_text(source, comment->position.line, 0, error,
                        "this line may be a comment or a row of data; give 'comments' as true to "
                        "skip such lines, or as false to read them");
}

// Counts the rows that start from the cursor up to `stop`.
static enum status tally_rows(const struct table *table, struct cursor *cursor, int64_t stop,
                              struct tally *result, struct error *error) {
    struct position start = cursor->position;
    struct tally tally = {.start = start.offset, .gap_row = -1};
    while (cursor->position.offset < stop) {
        struct row row;
        TRY(cursor_next(cursor, &row, error));
        if (is_data(table, &row)) {
            tally.rows++;
        } else if (row.kind == ROW_COMMENT) {
            TRY(check_comment(cursor->source, table, &row, error));
        } else if (tally.gap_row < 0 && is_gap(table, &row)) {
            tally.gap_row = tally.rows;
            tally.gap_line = row.position.line - start.line;
        }
    }
    tally.end = cursor->position.offset;
    tally.lines = cursor->position.line - start.line;
    *result = tally;
    return STATUS_OK;
}

// Errors are dropped: they may come of a wrong start, and have no line yet.
static void tally_ahead(const void *context, int64_t task) {
    const struct scan *scan = context;
    const struct table *table = scan->table;
    struct cursor cursor = {.source = scan->source, .dialect = table->dialect};
    struct error error = {0};
    int64_t first = task * STRETCHES_A_TASK;
    int64_t end = min_int64(first + STRETCHES_A_TASK, table->segment_count);
    int64_t back = first == 0 ? 0 : table->dialect.units == UNITS_BYTES ? 1 : 2;
    cursor_seek(&cursor, (struct position){stretch_start(scan, first) - back, 0},
                stretch_start(scan, end));
    if (back)
        cursor_skip_line(&cursor, &error);
    for (int64_t i = first; i < end && error.status == STATUS_OK; i++)
        tally_rows(table, &cursor, stretch_start(scan, i + 1), &scan->tallies[i], &error);
    cursor_free(&cursor);
}

static enum status fail_gap(const struct scan *scan, int64_t line, struct error *error) {
    return fail_in_text(scan->source, line, 0, error,
                        "this empty row may be a gap or missing values; give 'empty_rows' as skip "
                        "or missing");
}

static enum status join_tallies(const struct scan *scan, struct table *table, struct cursor *cursor,
                                struct error *error) {
    struct segment next = {table->data, 0};
    int64_t gap_row = INT64_MAX, gap_line = 0;
    for (int64_t i = 0; i < table->segment_count; i++) {
        struct tally *tally = &scan->tallies[i];
        table->segments[i] = next;
        if (tally->start != next.start.offset) {
            cursor_seek(cursor, next.start, stretch_start(scan, i + 1));
            TRY(tally_rows(table, cursor, stretch_start(scan, i + 1), tally, error));
        }
        if (tally->gap_row >= 0 && gap_line == 0) {
            gap_row = next.first_row + tally->gap_row;
            gap_line = next.start.line + tally->gap_line;
        }
        next = (struct segment){{tally->end, next.start.line + tally->lines},
                                next.first_row + tally->rows};
    }
    table->segments[table->segment_count] = next;
    table->rows = next.first_row - scan->source->options->skip_footer;
    if (table->rows < 0)
        return fail(error, STATUS_INVALID, "%s has %" PRId64 " rows, fewer than 'skip_footer'",
                    scan->source->path, next.first_row);
    return table->gaps == GAPS_UNDECIDED && gap_row < table->rows ? fail_gap(scan, gap_line, error)
                                                                  : STATUS_OK;
}

static void tally_in_parallel(const struct scan *scan) {
    int64_t tasks = divide_up(scan->table->segment_count, STRETCHES_A_TASK);
    if (tasks > 1)
        parallel_for(tasks, (int)min_int64(tasks, usable_cores()), tally_ahead, scan);
}

enum status index_build(struct source *source, struct table *table, const struct sample *sample,
                        struct error *error) {
    int64_t bytes = source->opened.st_size - table->data.offset;
    int64_t stretch = max_int64(LEAST_STRETCH_BYTES, divide_up(bytes, MOST_STRETCHES));
    for (size_t i = sample->data; i < sample->count; i++)
        stretch = max_int64(stretch, sample->rows[i].row.end - sample->rows[i].row.begin);
    // Even, for UTF-16.
    struct scan scan = {.source = source, .table = table, .stretch_bytes = stretch + stretch % 2};
    table->segment_count = divide_up(bytes, scan.stretch_bytes);
    size_t count = (size_t)table->segment_count + 1;
    table->segments = arena_allocate(&source->arena, count, sizeof *table->segments);
    scan.tallies = table->segments ? malloc(count * sizeof *scan.tallies) : NULL;
    if (!scan.tallies)
        return fail_memory(error);
    for (size_t i = 0; i < count; i++)
        scan.tallies[i] = (struct tally){.start = -1};
    tally_in_parallel(&scan);
    struct cursor cursor = {.source = source, .dialect = table->dialect};
    enum status status = join_tallies(&scan, table, &cursor, error);
    cursor_free(&cursor);
    free(scan.tallies);
    return status;
}

static const struct segment *segment_of(const struct table *table, int64_t row) {
    int64_t low = 0, high = table->segment_count;
    while (high - low > 1) {
        int64_t middle = low + (high - low) / 2;
        *(table->segments[middle].first_row <= row ? &low : &high) = middle;
    }
    return &table->segments[low];
}

enum status index_next(const struct table *table, struct cursor *cursor, struct row *row,
                       struct error *error) {
    do {
        TRY(cursor_next(cursor, row, error));
        if (row->kind == ROW_END)
            return fail(error, STATUS_FAILED, "%s changed during the run", cursor->source->path);
    } while (!is_data(table, row));
    return STATUS_OK;
}

enum status index_seek(const struct table *table, struct cursor *cursor, int64_t first,
                       int64_t last, struct error *error) {
    const struct segment *segment = segment_of(table, first);
    cursor_seek(cursor, segment->start, segment_of(table, last)[1].start.offset);
    struct row row;
    for (int64_t at = segment->first_row; at < first; at++)
        TRY(index_next(table, cursor, &row, error));
    return STATUS_OK;
}
