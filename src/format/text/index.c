// This file counts a table's rows, and notes where some of them start. Stretches of the file are
// scanned in parallel, each from its first line on. That line may lie inside quotes: then the
// stretch does not start where the one before it ended, and is scanned again from there.
#include <inttypes.h>
#include <stdlib.h>

#include "base/system.h"
#include "base/threads/parallel.h"
#include "format/text/table.h"

enum {
    LEAST_STRETCH_BYTES = 64 << 10, // on average a read skips half a stretch before its first row
    MOST_STRETCHES = 1 << 17,
    STRETCHES_A_TASK = 8,
};

// This is what a scan finds in one stretch. Lines count from the stretch's first.
struct stretch_count {
    int64_t start, end; // offsets; `start` is negative if the scan failed
    int64_t rows, lines;
    int64_t gap_row, gap_line; // the rows and lines before the first gap; -1 rows if none
};

struct scan {
    const struct source *source;
    const struct table *table;
    int64_t stretch_bytes;
    struct stretch_count *counts;
};

static int64_t stretch_start(const struct scan *scan, int64_t stretch) {
    return min_int64(scan->table->data.offset + stretch * scan->stretch_bytes,
                     scan->source->opened.st_size);
}

// Tells whether a comment would also be a valid row. pandas does not quote a label such as "# of
// items".
static bool could_be_data(const struct table *table, const struct row *comment) {
    struct splitter splitter = splitter_start(comment, table->dialect.delimiter);
    const struct chosen_column *chosen = table->chosen, *end = chosen + table->chosen_count;
    int64_t column = 0;
    for (struct cell cell; splitter_next(&splitter, &cell); column++)
        for (; chosen < end && chosen->column == column; chosen++)
            if (cell_classify(&table->notation, cell) > CELL_VALUE)
                return false;
    return column >= table->width && column <= table->most_cells;
}

static enum status check_comment(const struct source *source, const struct table *table,
                                 const struct row *comment, struct error *error) {
    if (table->options.comments_given || !could_be_data(table, comment))
        return STATUS_OK;
    return rows_fail_at(source, comment->position.line, 0, error,
                        "this line may be a comment or a row of data; give 'comments' as true to "
                        "skip such lines, or as false to read them");
}

// Counts the rows that start from the cursor up to `stop`.
static enum status count_rows(const struct table *table, struct cursor *cursor, int64_t stop,
                              struct stretch_count *result, struct error *error) {
    struct position start = cursor->position;
    struct stretch_count counted = {.start = start.offset, .gap_row = -1};
    while (cursor->position.offset < stop) {
        struct row row;
        TRY(cursor_next(cursor, &row, error));
        if (table_row_is_data(table, &row)) {
            counted.rows++;
        } else if (row.kind == ROW_COMMENT) {
            TRY(check_comment(cursor->source, table, &row, error));
        } else if (counted.gap_row < 0 && table_row_is_gap(table, &row)) {
            counted.gap_row = counted.rows;
            counted.gap_line = row.position.line - start.line;
        }
    }
    counted.end = cursor->position.offset;
    counted.lines = cursor->position.line - start.line;
    *result = counted;
    return STATUS_OK;
}

// Counts the rows of a task's stretches. Errors are dropped, since they may come from a wrong start
// and have no line number yet. join_counts meets a true error again.
static void count_ahead(const void *context, int64_t task) {
    const struct scan *scan = context;
    const struct table *table = scan->table;
    struct cursor cursor = {.source = scan->source, .dialect = table->dialect};
    struct error error = {0};
    int64_t first = task * STRETCHES_A_TASK;
    int64_t end = min_int64(first + STRETCHES_A_TASK, table->segment_count);
    int64_t back = first > 0;
    cursor_seek(&cursor, (struct position){stretch_start(scan, first) - back, 0},
                stretch_start(scan, end));
    if (back)
        cursor_skip_line(&cursor, &error);
    for (int64_t i = first; i < end && error.status == STATUS_OK; i++)
        count_rows(table, &cursor, stretch_start(scan, i + 1), &scan->counts[i], &error);
    cursor_free(&cursor);
}

static enum status fail_gap(const struct scan *scan, int64_t line, struct error *error) {
    return rows_fail_at(scan->source, line, 0, error,
                        "this empty row may be a gap or missing values; give 'empty_rows' as skip "
                        "or missing");
}

static enum status join_counts(const struct scan *scan, struct table *table, struct cursor *cursor,
                               struct error *error) {
    struct segment next = {table->data, 0};
    int64_t gap_row = INT64_MAX, gap_line = 0;
    for (int64_t i = 0; i < table->segment_count; i++) {
        struct stretch_count *counted = &scan->counts[i];
        table->segments[i] = next;
        if (counted->start != next.start.offset) {
            cursor_seek(cursor, next.start, stretch_start(scan, i + 1));
            TRY(count_rows(table, cursor, stretch_start(scan, i + 1), counted, error));
        }
        if (counted->gap_row >= 0 && gap_line == 0) {
            gap_row = next.first_row + counted->gap_row;
            gap_line = next.start.line + counted->gap_line;
        }
        next = (struct segment){{counted->end, next.start.line + counted->lines},
                                next.first_row + counted->rows};
    }
    table->segments[table->segment_count] = next;
    table->rows = next.first_row - table->options.skip_footer;
    if (table->rows < 0)
        return fail(error, STATUS_INVALID, "%s has %" PRId64 " rows, fewer than 'skip_footer'",
                    scan->source->path, next.first_row);
    return table->gaps == GAPS_UNDECIDED && gap_row < table->rows ? fail_gap(scan, gap_line, error)
                                                                  : STATUS_OK;
}

static void count_in_parallel(const struct scan *scan) {
    int64_t tasks = divide_up(scan->table->segment_count, STRETCHES_A_TASK);
    if (tasks > 1)
        parallel_for(tasks, (int)min_int64(tasks, system_usable_cores()), count_ahead, scan);
}

enum status index_build(struct source *source, struct table *table, const struct sample *sample,
                        struct error *error) {
    int64_t bytes = source->opened.st_size - table->data.offset;
    int64_t stretch = max_int64(LEAST_STRETCH_BYTES, divide_up(bytes, MOST_STRETCHES));
    for (size_t i = sample->data; i < sample->count; i++)
        stretch = max_int64(stretch, sample->rows[i].row.end - sample->rows[i].row.begin);
    struct scan scan = {.source = source, .table = table, .stretch_bytes = stretch};
    table->segment_count = divide_up(bytes, scan.stretch_bytes);
    size_t count = (size_t)table->segment_count + 1;
    table->segments = arena_allocate(&source->arena, count, sizeof *table->segments);
    scan.counts = table->segments ? malloc(count * sizeof *scan.counts) : NULL;
    if (!scan.counts)
        return fail_memory(error);
    for (size_t i = 0; i < count; i++)
        scan.counts[i] = (struct stretch_count){.start = -1};
    count_in_parallel(&scan);
    struct cursor cursor = {.source = source, .dialect = table->dialect};
    enum status status = join_counts(&scan, table, &cursor, error);
    cursor_free(&cursor);
    free(scan.counts);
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
    } while (!table_row_is_data(table, row));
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
