// This file reads a table's first rows, and finds the delimiter under which most of them agree.
#include <inttypes.h>
#include <string.h>

#include "format/text/table.h"

enum {
    SAMPLE_BYTES = 128 << 10,
    LEAST_SAMPLE_ROWS = 4, // the sample has this many rows with cells, however long they are
    FIRST_READ_BYTES = 16 << 10,
};

void sample_describe(const struct table *table, struct sampled_row *row) {
    struct splitter splitter = splitter_start(&row->row, table->dialect.delimiter);
    for (struct cell cell; splitter_next(&splitter, &cell);) {
        enum cell_kind kind = cell_classify(&table->notation, cell);
        row->kinds[kind]++;
        row->cells++;
        if (kind != CELL_EMPTY)
            row->filled = row->cells;
    }
}

// Reads the sample with one delimiter. A bad row ends it with an error, and the rows before that
// stay.
static enum status read_sample(struct cursor *cursor, struct table *table, char delimiter,
                               struct sample *sample, struct error *error) {
    table->dialect.delimiter = cursor->dialect.delimiter = delimiter;
    table->notation.one_column = delimiter == DELIMITER_NONE;
    arena_free(&sample->arena);
    sample->count = 0;
    sample->rows = arena_allocate(&sample->arena, SAMPLE_ROWS, sizeof *sample->rows);
    if (!sample->rows)
        return fail_memory(error);
    cursor_seek(cursor, sample->start, sample->start.offset + FIRST_READ_BYTES);
    for (size_t bytes = 0, with_cells = 0;
         sample->count < SAMPLE_ROWS && (bytes < SAMPLE_BYTES || with_cells < LEAST_SAMPLE_ROWS);) {
        struct row row;
        TRY(cursor_next(cursor, &row, error));
        if (row.kind == ROW_END)
            break;
        // Of a run of comments or empty lines only the last matters, so any number may come first.
        struct sampled_row *last = sample->count ? &sample->rows[sample->count - 1] : NULL;
        bool repeats = last && row.kind != ROW_CELLS && last->row.kind == row.kind;
        size_t length = (size_t)(row.end - row.begin);
        if (bytes >= SAMPLE_BYTES && row.kind != ROW_CELLS)
            length = 0;
        row.begin = length ? arena_copy_text(&sample->arena, row.begin, length) : "";
        if (!row.begin)
            return fail_memory(error);
        row.end = row.begin + length;
        bytes += length ? length + 16 : 0;
        with_cells += row.kind == ROW_CELLS;
        sample->rows[repeats ? sample->count - 1 : sample->count++] =
            (struct sampled_row){.row = row, .next = cursor->position};
    }
    return STATUS_OK;
}

// A fit says how well the sample suits a delimiter.
struct fit {
    size_t rows;   // rows with values and `cells` cells, plus a header of as many
    int64_t cells; // cells in the usual row, or in the first if none has values
    bool pure;     // those rows hold nothing but values
};

// Tells whether cutting at spaces has split a row that commas or semicolons delimit, as at the
// space between a date and a time.
static bool is_cut_wrongly(const struct table *table, const struct sampled_row *row) {
    if (table->dialect.delimiter != DELIMITER_SPACES || !strpbrk(row->row.begin, ",;"))
        return false;
    struct splitter splitter = splitter_start(&row->row, DELIMITER_SPACES);
    for (struct cell cell; splitter_next(&splitter, &cell);)
        if (!cell.quoted && cell.begin + strcspn(cell.begin, ",; \t") < cell.end &&
            cell_classify(&table->notation, cell) >= CELL_GARBLED)
            return true;
    return false;
}

static struct fit fit_sample(const struct table *table, struct sample *sample) {
    bool counts[SAMPLE_ROWS];
    for (size_t i = 0; i < sample->count; i++) {
        struct sampled_row *row = &sample->rows[i];
        if (row->row.kind == ROW_CELLS)
            sample_describe(table, row);
        counts[i] = sample_row_has_values(row) && !is_cut_wrongly(table, row);
    }
    struct fit best = {0};
    const struct sampled_row *above = NULL;
    for (size_t i = 0; i < sample->count; i++) {
        const struct sampled_row *row = &sample->rows[i];
        if (row->row.kind != ROW_CELLS)
            continue;
        best.cells = above ? best.cells : row->cells;
        struct fit fit = {counts[i] && above && above->cells == row->cells, row->cells, true};
        for (size_t j = i; j < sample->count; j++) {
            const struct sampled_row *other = &sample->rows[j];
            if (counts[j] && other->cells == row->cells && (j == i || fit.rows)) {
                counts[j] = false;
                fit.rows++;
                fit.pure &= other->kinds[CELL_TEXT] + other->kinds[CELL_GARBLED] == 0;
            }
        }
        best = fit.rows > best.rows ? fit : best;
        above = row;
    }
    return best;
}

static bool is_better(struct fit fit, char delimiter, struct fit best, char best_delimiter) {
    if (fit.cells < 2 && delimiter != DELIMITER_NONE)
        return false;
    if (fit.rows != best.rows || best.cells == 0)
        return fit.rows >= best.rows;
    // In a row such as "1,5 2,5" the spaces delimit, and the commas are decimal marks.
    return delimiter == DELIMITER_SPACES && best_delimiter == ',' && fit.pure && !best.pure;
}

static enum status choose_delimiter(struct cursor *cursor, struct table *table,
                                    struct sample *sample, char *chosen, struct error *error) {
    // The first candidate wins a tie, so those that also turn up inside cells come late.
    bool commas = table->notation.decimal == ',';
    const char candidates[] = {
        '\t',
        ';',
        '|',
        commas ? DELIMITER_NONE : ',',
        commas ? ',' : DELIMITER_NONE,
        DELIMITER_SPACES,
    };
    // A row that is bad under one delimiter may be good under another.
    struct error ignored = {0};
    bool present[COUNT_OF(candidates)] = {0};
    read_sample(cursor, table, DELIMITER_NONE, sample, &ignored);
    for (size_t i = 0; i < COUNT_OF(candidates); i++)
        for (size_t j = 0; j < sample->count && !present[i]; j++)
            present[i] = strchr(sample->rows[j].row.begin, candidates[i]) != NULL;
    struct fit best = {0};
    for (size_t i = 0; i < COUNT_OF(candidates) && ignored.status != STATUS_FAILED; i++) {
        if (!present[i] && ignored.status == STATUS_OK)
            continue;
        read_sample(cursor, table, candidates[i], sample, &ignored);
        struct fit fit = fit_sample(table, sample);
        if (is_better(fit, candidates[i], best, *chosen)) {
            best = fit;
            *chosen = candidates[i];
        }
    }
    return ignored.status == STATUS_FAILED ? fail_like(error, &ignored) : STATUS_OK;
}

static enum status skip_lines(struct cursor *cursor, int64_t count, struct sample *sample,
                              struct error *error) {
    const struct source *source = cursor->source;
    cursor_seek(cursor, sample->start, source->opened.st_size);
    for (int64_t i = 0; i < count; i++) {
        if (cursor->position.offset >= source->opened.st_size)
            return fail(error, STATUS_INVALID, "%s has %" PRId64 " lines, fewer than 'skip_rows'",
                        source->path, i);
        TRY(cursor_skip_line(cursor, error));
    }
    sample->start = cursor->position;
    return STATUS_OK;
}

// Takes the delimiter from a first line such as "sep=;", which Excel writes.
static bool take_delimiter_line(struct cursor *cursor, struct sample *sample, char *delimiter) {
    struct row row;
    cursor_seek(cursor, sample->start, 0);
    // An error is ignored here, since reading the sample meets it again.
    if (cursor_next(cursor, &row, &(struct error){0}) != STATUS_OK || row.kind != ROW_CELLS ||
        row.end - row.begin != 5 || memcmp(row.begin, "sep=", 4) != 0 ||
        !table_can_delimit(row.begin[4]))
        return false;
    *delimiter = row.begin[4];
    sample->start = cursor->position;
    return true;
}

static enum status take_with(struct cursor *cursor, struct table *table, struct sample *sample,
                             struct error *error) {
    const struct table_options *options = &table->options;
    char delimiter = DELIMITER_NONE;
    TRY(skip_lines(cursor, options->skip_rows, sample, error));
    bool declared = take_delimiter_line(cursor, sample, &delimiter);
    if (options->delimiter)
        delimiter = options->delimiter;
    else if (!declared)
        TRY(choose_delimiter(cursor, table, sample, &delimiter, error));
    TRY(read_sample(cursor, table, delimiter, sample, error));
    sample->cells = fit_sample(table, sample).cells;
    if (sample->cells == 0)
        return rows_fail_at(cursor->source, sample->start.line, 0, error,
                            "the file is empty from here on: it has neither header nor data");
    return STATUS_OK;
}

enum status sample_take(const struct source *source, struct table *table, struct sample *sample,
                        struct error *error) {
    struct cursor cursor = {.source = source, .dialect = table->dialect};
    enum status status = take_with(&cursor, table, sample, error);
    cursor_free(&cursor);
    return status;
}
