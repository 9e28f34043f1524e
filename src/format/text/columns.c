// This file finds the columns that a job names, and learns from the sample how they spell their
// values.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unicase.h>

#include "base/display/suggestion.h"
#include "format/encoding.h"
#include "format/text/table.h"

enum {
    NO_COLUMN = -1,
    SEVERAL_COLUMNS = -2,
    NAMES_IN_MESSAGE = 12,
};

static const char *name_of_cell(struct arena *arena, struct cell cell) {
    // A byte of Windows-1252 takes up to three in UTF-8.
    char *name = arena_allocate(arena, 3 * (size_t)(cell.end - cell.begin) + 1, 1);
    size_t length = 0;
    for (const char *at = cell.begin; name && at < cell.end;) {
        at += cell.quoted && at[0] == '"' && at + 1 < cell.end;
        length += encoding_put_character(encoding_next_character(&at, cell.end), name + length);
    }
    // A leading apostrophe is dropped: it only keeps a spreadsheet from taking the name for a
    // formula or a number.
    bool protected = length > 1 && name[0] == '\'' && (name[1] == '\'' || name[length - 1] != '\'');
    return protected ? name + 1 : name;
}

const char **columns_names_in_row(struct arena *arena, const struct row *row, char delimiter,
                                  int64_t count) {
    const char **names = arena_allocate(arena, (size_t)count, sizeof *names);
    struct splitter splitter = splitter_start(row, delimiter);
    for (int64_t i = 0; names && i < count; i++) {
        struct cell cell;
        bool named = splitter_next(&splitter, &cell) && cell.begin < cell.end;
        names[i] = named ? name_of_cell(arena, cell) : "";
        if (!names[i])
            return NULL;
    }
    return names;
}

// Takes the next character of a name, in lower case and with a space for an underscore.
static uint32_t fold_next(const char **at, const char *end) {
    uint32_t code = encoding_next_character(at, end);
    if (code >= 0xff01 && code <= 0xff5e) // full-width forms
        code -= 0xff00 - ' ';
    if (code == '_' || code == 0xa0)
        return ' ';
    return uc_tolower(code);
}

static bool is_alike(const char *a, const char *b) {
    a += strspn(a, "#' ");
    b += strspn(b, "#' ");
    const char *a_end = a + strlen(a), *b_end = b + strlen(b);
    while (a < a_end || b < b_end)
        if ((a < a_end ? fold_next(&a, a_end) : ' ') != (b < b_end ? fold_next(&b, b_end) : ' '))
            return false;
    return true;
}

static int64_t find_name(const char *const *names, int64_t count, const char *name) {
    int64_t found = NO_COLUMN;
    for (int64_t i = 0; i < count; i++)
        if (strcmp(names[i], name) == 0)
            found = found == NO_COLUMN ? i : SEVERAL_COLUMNS;
    if (found != NO_COLUMN)
        return found;
    for (int64_t i = 0; i < count; i++)
        if (is_alike(names[i], name))
            found = found == NO_COLUMN ? i : SEVERAL_COLUMNS;
    return found;
}

enum status columns_named_in(const struct table *table, const struct sampled_row *row, bool *named,
                             struct error *error) {
    const struct table_options *options = &table->options;
    struct arena arena = {0};
    const char **names = NULL;
    enum status status = STATUS_OK;
    *named = false;
    for (size_t i = 0; i < options->column_count; i++) {
        if (!options->columns[i].name)
            continue;
        if (!names)
            names = columns_names_in_row(&arena, &row->row, table->dialect.delimiter, row->cells);
        if (!names)
            status = fail_memory(error);
        *named = names && find_name(names, row->cells, options->columns[i].name) != NO_COLUMN;
        if (!*named)
            break;
    }
    arena_free(&arena);
    return status;
}

static enum status fail_unknown_name(const struct source *source, const struct table *table,
                                     const struct sample *sample, const char *name,
                                     struct error *error) {
    struct suggestion suggestion = {.wrong = name};
    struct text known = {0};
    for (int64_t i = 0; i < table->width; i++) {
        const char *other = sample->names[i];
        suggestion_offer(&suggestion, other);
        if (i < NAMES_IN_MESSAGE)
            text_format(&known, "%s'%s'", i ? ", " : "",
                        cell_text((struct cell){other, other + strlen(other), false}).text);
    }
    fail(error, STATUS_INVALID, "%s has no column '%s': it has %s%s%s", source->path, name,
         text_string(&known), table->width > NAMES_IN_MESSAGE ? " and more" : "",
         suggestion_hint(&suggestion).text);
    text_free(&known);
    return error->status;
}

static enum status find_column(const struct source *source, const struct table *table,
                               const struct sample *sample, struct key_choice choice,
                               int64_t *column, struct error *error) {
    if (!choice.name) {
        *column = choice.index < 0 ? choice.index + table->width : choice.index;
        if (*column < 0 || *column >= table->usable)
            return fail(error, STATUS_INVALID,
                        "%s has no column %" PRId64 ": it has %" PRId64 ", counted from 0",
                        source->path, choice.index, table->width);
        return STATUS_OK;
    }
    if (!sample->names)
        return fail(error, STATUS_INVALID,
                    "%s has no header, so no column '%s'; give 'columns' as indices from 0",
                    source->path, choice.name);
    *column = find_name(sample->names, table->usable, choice.name);
    if (*column == SEVERAL_COLUMNS)
        return fail(error, STATUS_INVALID,
                    "%s has several columns named '%s'; give 'columns' as indices from 0",
                    source->path, choice.name);
    return *column == NO_COLUMN ? fail_unknown_name(source, table, sample, choice.name, error)
                                : STATUS_OK;
}

static int compare_chosen(const void *a, const void *b) {
    int64_t left = ((const struct chosen_column *)a)->column,
            right = ((const struct chosen_column *)b)->column;
    return (left > right) - (left < right);
}

// Learns the decimal mark and the order of dates. The first cell that allows only one reading
// decides, and a later cell that differs fails when it is read.
static void learn_notation(struct table *table, const struct sample *sample) {
    struct notation *notation = &table->notation;
    char mark = notation->decimal_given ? notation->decimal : 0;
    for (size_t i = sample->data; i < sample->count; i++) {
        if (sample->rows[i].row.kind != ROW_CELLS)
            continue;
        struct splitter splitter = splitter_start(&sample->rows[i].row, table->dialect.delimiter);
        const struct chosen_column *chosen = table->chosen, *end = chosen + table->chosen_count;
        struct cell cell;
        for (int64_t column = 0; chosen < end && splitter_next(&splitter, &cell); column++) {
            if (chosen->column != column)
                continue;
            while (chosen < end && chosen->column == column)
                chosen++;
            if (!mark)
                mark = cell_decimal_mark(notation, cell);
            if (notation->date_order == ORDER_UNKNOWN)
                notation->date_order = cell_date_order(cell);
        }
    }
    notation->decimal = mark ? mark : '.';
    // Countries that write a decimal comma delimit with semicolons, so there a point may separate
    // thousands.
    notation->point_doubtful = !mark && table->dialect.delimiter == ';';
}

// Sets the source's `column_names`. They are in lower case, since files whose headers differ only
// in case may be joined.
static enum status note_names(struct source *source, const struct table *table,
                              const struct sample *sample, struct error *error) {
    const struct table_options *options = &table->options;
    struct text names = {0};
    for (int64_t i = 0; i < table->chosen_count; i++) {
        if (options->column_count && options->columns[i].name)
            continue;
        const char *at = sample->names[table->chosen[i].column], *end = at + strlen(at);
        text_format(&names, "%s'", names.length ? ", " : "");
        for (char bytes[4]; at < end;)
            text_append(&names, bytes, encoding_put_character(fold_next(&at, end), bytes));
        text_append(&names, "'", 1);
    }
    if (names.length)
        source->column_names = arena_copy_text(&source->arena, names.data, names.length);
    bool failed = names.failed || (names.length && !source->column_names);
    text_free(&names);
    return failed ? fail_memory(error) : STATUS_OK;
}

enum status columns_choose(struct source *source, struct table *table, struct sample *sample,
                           struct error *error) {
    const struct table_options *options = &table->options;
    table->chosen_count = options->column_count ? (int64_t)options->column_count : table->width;
    table->chosen =
        arena_allocate(&source->arena, (size_t)table->chosen_count, sizeof *table->chosen);
    if (!table->chosen)
        return fail_memory(error);
    for (int64_t i = 0; i < table->chosen_count; i++) {
        table->chosen[i] = (struct chosen_column){i, i};
        if (options->column_count)
            TRY(find_column(source, table, sample, options->columns[i], &table->chosen[i].column,
                            error));
    }
    // The comment above a single column is more often a remark than its name.
    if (table->has_header || (sample->names && table->width > 1 && !options->header_given))
        TRY(note_names(source, table, sample, error));
    if (options->column_count)
        qsort(table->chosen, (size_t)table->chosen_count, sizeof *table->chosen, compare_chosen);
    else
        table->usable = table->width;
    table->width = max_int64(table->width, table->chosen[table->chosen_count - 1].column + 1);
    learn_notation(table, sample);
    return STATUS_OK;
}
