// This file is the format `csv`: it opens a table step by step, and reads its rows into elements.
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/path.h"
#include "format/text/table.h"

enum {
    CHECKED_ROWS = 16, // opening reads these, so that `check` finds a wrong column or type
};

// A destination is the part of an array's row that a read wants.
struct destination {
    char *elements; // receives the element at position `first`
    int64_t first, end;
};

static enum status fail_cell(const struct source *source, const struct row *row, int64_t column,
                             struct cell cell, const char *problem, struct error *error) {
    const struct table *table = source->state;
    struct label text = cell_text(cell);
    int64_t line = row->position.line;
    for (const char *at = row->begin; at < cell.begin; at++)
        line += *at == '\n' || (*at == '\r' && at[1] != '\n');
    const char *hint = "";
    if (row->position.line == table->data.line &&
        cell_classify(&table->notation, cell) > CELL_VALUE)
        hint = table->has_header ? "; 'skip_rows' passes a header with units below it"
                                 : "; if this row is the header, give 'header: true'";
    return rows_fail_at(source, line, column + 1, error, "%s %s%s",
                        *text.text ? label_format("'%.80s'", text.text).text : "an empty cell",
                        problem, hint);
}

static enum status check_width(const struct source *source, const struct row *row,
                               struct splitter *rest, int64_t column, struct error *error) {
    const struct table *table = source->state;
    bool surplus = false;
    for (struct cell cell; rest->at && splitter_next(rest, &cell); column++)
        surplus |= column >= table->usable && cell.begin < cell.end;
    if (!surplus && column >= table->width && column <= table->most_cells)
        return STATUS_OK;
    return rows_fail_at(source, row->position.line, min_int64(column, table->width) + 1, error,
                        "this row has %" PRId64 " cell%s, but the table has %" PRId64 " column%s%s",
                        column, column == 1 ? "" : "s", table->width, table->width == 1 ? "" : "s",
                        column < table->width ? "; 'skip_footer' drops rows at the end" : "");
}

// Takes the next cell if it is a bare numeral that needs no second look, as nearly all are. A file
// of a million float64 is read in 53 ms instead of 75 (on an EPYC core).
static inline bool take_numeral(const struct notation *notation, struct splitter *splitter,
                                enum dtype dtype, void *element) {
    struct numeral numeral;
    const char *at = splitter->at, *end = splitter->end;
    while (at < end && *at == ' ')
        at++;
    at = numeral_scan(at, end, notation->decimal, &numeral);
    if (!at || (at < end && *at != splitter->delimiter) ||
        (notation->point_doubtful && numeral.decimals == 3) ||
        !numeral_store(&numeral, dtype, element))
        return false;
    splitter->at = at < end ? at + 1 : NULL;
    return true;
}

static enum status read_row(const struct source *source, const struct row *row,
                            struct destination destination, struct error *error) {
    const struct table *table = source->state;
    const struct notation *notation = &table->notation;
    enum dtype dtype = source->dtype;
    bool plain = dtypes[dtype].kind != KIND_COMPLEX && notation->missing_number_count == 0 &&
                 notation->decimal != table->dialect.delimiter;
    struct splitter splitter = splitter_start(row, table->dialect.delimiter);
    struct cell cell = {0};
    int64_t column = 0; // the column that the splitter gives next
    const struct chosen_column *end = table->chosen + table->chosen_count;
    for (const struct chosen_column *chosen = table->chosen; chosen < end; chosen++) {
        if (chosen->position < destination.first || chosen->position >= destination.end)
            continue;
        char *element = destination.elements +
                        (size_t)(chosen->position - destination.first) * dtypes[dtype].size;
        while (column < chosen->column && splitter_next(&splitter, &cell))
            column++;
        // A column that the job chooses twice is converted from `cell` both times.
        bool again = chosen + 1 < end && chosen[1].column == chosen->column;
        if (column <= chosen->column) {
            if (!splitter.at)
                break;
            column++;
            if (plain && !again && take_numeral(notation, &splitter, dtype, element))
                continue;
            splitter_next(&splitter, &cell);
        }
        const char *problem = cell_convert(notation, cell, dtype, element);
        if (problem) {
            TRY(check_width(source, row, &splitter, column, error));
            return fail_cell(source, row, chosen->column, cell, problem, error);
        }
    }
    return check_width(source, row, &splitter, column, error);
}

static enum status read_with(struct cursor *cursor, int64_t first, int64_t count, char *elements,
                             struct error *error) {
    const struct source *source = cursor->source;
    const struct table *table = source->state;
    int64_t width = table->chosen_count;
    TRY(index_seek(table, cursor, first / width, (first + count - 1) / width, error));
    for (int64_t position = first % width; count > 0; position = 0) {
        struct row row;
        int64_t taken = min_int64(width - position, count);
        TRY(index_next(table, cursor, &row, error));
        TRY(read_row(source, &row, (struct destination){elements, position, position + taken},
                     error));
        elements += (size_t)taken * dtypes[source->dtype].size;
        count -= taken;
    }
    return STATUS_OK;
}

static enum status read_csv(const struct source *source, int64_t first, int64_t count,
                            void *elements, struct error *error) {
    const struct table *table = source->state;
    struct cursor cursor = {.source = source, .dialect = table->dialect};
    enum status status = read_with(&cursor, first, count, elements, error);
    cursor_free(&cursor);
    return status;
}

// Finds the spellings in `missing` that are numbers, so that -999 also matches -999.0.
static enum status find_missing_numbers(struct source *source, struct notation *notation,
                                        struct error *error) {
    if (notation->missing_count == 0)
        return STATUS_OK;
    struct numeral *numbers =
        arena_allocate(&source->arena, notation->missing_count, sizeof *numbers);
    if (!numbers)
        return fail_memory(error);
    notation->missing_numbers = numbers;
    for (size_t i = 0; i < notation->missing_count; i++) {
        const char *text = notation->missing[i], *end = text + strlen(text);
        struct numeral *number = &numbers[notation->missing_number_count];
        notation->missing_number_count += numeral_scan(text, end, '.', number) == end ||
                                          numeral_scan(text, end, notation->decimal, number) == end;
    }
    return STATUS_OK;
}

static enum status open_table(struct source *source, struct sample *sample, struct error *error) {
    struct table *table = arena_allocate(&source->arena, 1, sizeof *table);
    if (!table)
        return fail_memory(error);
    source->state = table;
    numeral_prepare();
    TRY(table_read_keys(source, table, error));
    TRY(transcode_table(source, table, sample, error));
    TRY(sample_take(source, table, sample, error));
    TRY(header_find(source, table, sample, error));
    TRY(columns_choose(source, table, sample, error));
    TRY(find_missing_numbers(source, &table->notation, error));
    TRY(index_build(source, table, sample, error));
    table->dialect.checks_utf8 = false; // indexing has checked every row
    source->shape = table->options.single_column
                        ? (struct shape){1, {table->rows}}
                        : (struct shape){2, {table->rows, table->chosen_count}};
    if (!shape_within_limits(&source->shape))
        return fail(error, STATUS_INVALID, "%s passes the limit of 2^48 elements", source->path);
    return STATUS_OK;
}

static bool is_total(const struct table *table, const struct row *row) {
    static const char *const labels[] = {"total", "totals", "total:", "grand total",
                                         "sum",   "summe",  "gesamt"};
    struct splitter splitter = splitter_start(row, table->dialect.delimiter);
    struct cell cell = {0};
    while (splitter_next(&splitter, &cell) && cell.begin == cell.end)
        continue;
    struct label text = cell_text(cell);
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        if (strcasecmp(text.text, labels[i]) == 0)
            return true;
    return false;
}

// Refuses a last row of totals, which would pass for data whenever its label's column is not read.
static enum status check_last_row(struct cursor *cursor, struct error *error) {
    const struct source *source = cursor->source;
    const struct table *table = source->state;
    if (table->rows < 2 || table->options.skip_footer_given)
        return STATUS_OK;
    struct row row;
    TRY(index_seek(table, cursor, table->rows - 1, table->rows - 1, error));
    TRY(index_next(table, cursor, &row, error));
    if (!is_total(table, &row))
        return STATUS_OK;
    return rows_fail_at(source, row.position.line, 0, error,
                        "the last row seems to hold totals; give 'skip_footer' as 1 to drop it, or "
                        "as 0 to keep it");
}

static enum status check_rows(const struct source *source, struct error *error) {
    const struct table *table = source->state;
    struct cursor cursor = {.source = source, .dialect = table->dialect};
    char *row = malloc((size_t)table->chosen_count * dtypes[source->dtype].size);
    enum status status = row ? check_last_row(&cursor, error) : fail_memory(error);
    cursor_seek(&cursor, table->data, table->data.offset);
    for (int64_t i = 0; i < min_int64(table->rows, CHECKED_ROWS) && status == STATUS_OK; i++) {
        struct row text;
        status = index_next(table, &cursor, &text, error);
        if (status == STATUS_OK)
            status =
                read_row(source, &text, (struct destination){row, 0, table->chosen_count}, error);
    }
    cursor_free(&cursor);
    free(row);
    return status;
}

static enum status open_csv(struct source *source, struct error *error) {
    struct sample sample = {0};
    enum status status = open_table(source, &sample, error);
    arena_free(&sample.arena);
    return status == STATUS_OK ? check_rows(source, error) : status;
}

static enum status list_columns(const struct source *source, struct sample *sample,
                                struct array_listing *listing, struct error *error) {
    const struct table *table = source->state;
    bool *has_text = arena_allocate(&sample->arena, (size_t)table->width, sizeof *has_text);
    if (!has_text)
        return fail_memory(error);
    for (size_t i = sample->data; i < sample->count; i++) {
        const struct row *row = &sample->rows[i].row;
        struct splitter splitter = splitter_start(row, table->dialect.delimiter);
        struct cell cell;
        for (int64_t j = 0; table_row_is_data(table, row) && j < table->width; j++)
            has_text[j] |= splitter_next(&splitter, &cell) &&
                           cell_classify(&table->notation, cell) > CELL_VALUE;
    }
    struct listed_array array = {.dtype = source->dtype, .shape = source->shape};
    if (memchr(has_text, true, (size_t)table->width))
        array.why_unreadable = "some columns hold text; choose the others with 'columns'";
    TRY(listing_add(listing, array, error));
    array.shape = (struct shape){1, {table->rows}};
    for (int64_t i = 0; i < table->width && sample->names; i++) {
        array.key = sample->names[i];
        array.why_unreadable = has_text[i] ? "it holds text" : NULL;
        if (!*array.key)
            continue;
        TRY(listing_add(listing, array, error));
    }
    return STATUS_OK;
}

static enum status list_csv(const struct source *unopened, struct array_listing *listing,
                            struct error *error) {
    struct source source = *unopened;
    struct sample sample = {0};
    source.arena = (struct arena){0};
    enum status status = open_table(&source, &sample, error);
    if (status == STATUS_OK)
        status = list_columns(&source, &sample, listing, error);
    arena_free(&sample.arena);
    arena_free(&source.arena);
    return status;
}

// Text has no signature, so content that looks like text counts only if the extension names no
// format.
static bool recognises_csv(const struct source *source, const unsigned char *start, size_t size) {
    static const char *const vague[] = {"", ".dat", ".data", ".asc", ".prn", ".log", ".out"};
    bool text = size > 0 && !source_option(source, "shape") && !source_option(source, "offset");
    for (size_t i = 0; i < size; i++)
        text &= isprint(start[i]) || isspace(start[i]);
    for (size_t i = 0; i < COUNT_OF(vague) && text; i++)
        if (strcasecmp(path_extension(source->path), vague[i]) == 0)
            return true;
    return false;
}

// There is nothing to release, since the table is in the source's arena.
static void close_csv(void *state) {
    (void)state;
}

const struct format csv_format = {
    .name = "csv",
    .extensions = {".csv", ".tsv", ".tab", ".txt"},
    .keys = table_keys,
    .recognises = recognises_csv,
    .list = list_csv,
    .open = open_csv,
    .read = read_csv,
    .close = close_csv,
};
