// This file tells a table's title, header and data apart. A row is left out of the data only if it
// cannot be data.
#include <inttypes.h>
#include <string.h>

#include "format/text/table.h"

struct search {
    const struct source *source;
    struct table *table;
    struct sample *sample;
    int16_t *votes; // for each column, its values less its texts in the rows of data
    int64_t filled; // the most filled cells that a row of data has
    struct error *error;
};

// A row's role follows from its cells in the columns that mostly hold numbers.
enum role {
    ROLE_NAMES,   // they hold text and no values
    ROLE_DATA,    // they hold values and no text
    ROLE_MIXED,   // they hold both
    ROLE_GARBLED, // they only start like numbers: bad data, or a line of the title
    ROLE_UNCLEAR, // they are empty
};

static struct splitter cells_of(const struct search *search, const struct sampled_row *row) {
    return splitter_start(&row->row, search->table->dialect.delimiter);
}

static void survey_columns(struct search *search) {
    const struct sample *sample = search->sample;
    for (size_t i = 0; i < sample->count; i++) {
        const struct sampled_row *row = &sample->rows[i];
        if (row->cells != sample->cells || !sample_row_has_values(row))
            continue;
        search->filled = max_int64(search->filled, row->filled);
        if (row->kinds[CELL_TEXT] == 0)
            continue;
        struct splitter splitter = cells_of(search, row);
        int16_t *vote = search->votes;
        for (struct cell cell; splitter_next(&splitter, &cell); vote++)
            if (cell_classify(&search->table->notation, cell) == CELL_TEXT)
                *vote -= 2;
    }
    for (size_t i = 0; i < sample->count; i++)
        if (sample->rows[i].cells == sample->cells && sample_row_has_values(&sample->rows[i]))
            for (int64_t column = 0; column < sample->cells; column++)
                search->votes[column]++;
}

static enum role role_of(const struct search *search, const struct sampled_row *row) {
    bool seen[CELL_KIND_COUNT] = {0};
    struct splitter splitter = cells_of(search, row);
    struct cell cell;
    for (int64_t column = 0; column < search->sample->cells && splitter_next(&splitter, &cell);
         column++)
        if (search->votes[column] >= 0)
            seen[cell_classify(&search->table->notation, cell)] = true;
    if (seen[CELL_TEXT])
        return seen[CELL_VALUE] ? ROLE_MIXED : ROLE_NAMES;
    if (seen[CELL_VALUE] || seen[CELL_MISSING])
        return ROLE_DATA;
    return seen[CELL_GARBLED] ? ROLE_GARBLED : ROLE_UNCLEAR;
}

// Tells whether a row is the line of dashes under a header.
static bool is_rule(const struct sampled_row *row) {
    const char *text = row->row.begin;
    return row->row.kind == ROW_CELLS && !text[strspn(text, "-=+| \t")] &&
           (strstr(text, "-----") || strstr(text, "====="));
}

static size_t next_with_cells(const struct sample *sample, size_t from) {
    while (from < sample->count && sample->rows[from].row.kind != ROW_CELLS)
        from++;
    return from;
}

// This sums up a row's numbers, as far as they help to tell labels from data.
struct numbers {
    int64_t count, whole_count, first;
    bool consecutive;
};

static struct numbers numbers_of(const struct search *search, const struct sampled_row *row) {
    struct numbers numbers = {.consecutive = true};
    struct splitter splitter = cells_of(search, row);
    for (struct cell cell; splitter_next(&splitter, &cell);) {
        struct numeral numeral;
        if (cell_classify(&search->table->notation, cell) != CELL_VALUE)
            continue;
        bool whole = numeral_scan(cell.begin, cell.end, '\0', &numeral) == cell.end &&
                     numeral.end == cell.end && cell.end - cell.begin < 10;
        int64_t value = !whole ? -1 : (numeral.negative ? -1 : 1) * (int64_t)numeral.digits;
        numbers.first = numbers.count ? numbers.first : value;
        numbers.consecutive &= whole && value == numbers.first + numbers.count;
        numbers.whole_count += whole;
        numbers.count++;
    }
    return numbers;
}

// Tells whether a row of numbers may name the columns: 0, 1, 2 as pandas does by default, or years
// or wavelengths.
static bool may_be_labels(const struct search *search, size_t first) {
    const struct sample *sample = search->sample;
    size_t second = next_with_cells(sample, first + 1);
    if (second == sample->count)
        return false;
    struct numbers top = numbers_of(search, &sample->rows[first]);
    struct numbers below = numbers_of(search, &sample->rows[second]);
    bool above_fractions = top.whole_count == top.count && below.count > 0 && !below.whole_count;
    if (above_fractions && top.count > 1 && sample->rows[first].kinds[CELL_TEXT] > 0)
        return true;
    bool years = top.count > 1 && top.first >= 1800 && top.first <= 2100;
    if (top.count == 0 || !top.consecutive || (top.first != 0 && !years))
        return false;
    bool above_index = below.count == top.count + 1 && below.first == 0;
    // 0,1,2 above 3,4,5 is data that counts up, and 0,1 above whole numbers is too common as data.
    return above_fractions || above_index || ((top.count > 2 || years) && !below.consecutive);
}

static enum status fail_row(const struct search *search, size_t row, const char *cause) {
    return rows_fail_at(search->source, search->sample->rows[row].row.position.line, 0,
                        search->error, "%s", cause);
}

static enum status use_header(struct search *search, size_t index) {
    struct table *table = search->table;
    struct sample *sample = search->sample;
    const struct sampled_row *header = &sample->rows[index];
    sample->data = index + 1;
    if (sample->data < sample->count && is_rule(&sample->rows[sample->data]))
        sample->data++;
    table->has_header = true;
    table->data = sample->rows[sample->data - 1].next;
    table->width =
        max_int64(max_int64(header->filled, 1), min_int64(search->filled, header->cells));
    table->usable = header->cells;
    table->most_cells =
        search->filled <= header->cells ? max_int64(header->cells, sample->cells) : header->cells;
    sample->names =
        columns_names_in_row(&sample->arena, &header->row, table->dialect.delimiter, table->usable);
    return sample->names ? STATUS_OK : fail_memory(search->error);
}

// Finds the columns' names in the comment above row `first`, where numpy.savetxt writes them.
static bool names_in_comment(const struct search *search, size_t first, struct row *names) {
    if (first == 0 || search->sample->rows[first - 1].row.kind != ROW_COMMENT)
        return false;
    struct sampled_row comment = {.row = search->sample->rows[first - 1].row};
    comment.row.begin += strspn(comment.row.begin, "# ");
    sample_describe(search->table, &comment);
    *names = comment.row;
    return comment.cells == search->sample->cells && comment.kinds[CELL_TEXT] > 0 &&
           !sample_row_has_values(&comment);
}

static enum status use_no_header(struct search *search, size_t first) {
    struct table *table = search->table;
    struct sample *sample = search->sample;
    table->data = sample->start;
    table->width = search->filled ? search->filled : sample->cells;
    table->usable = table->most_cells = sample->cells;
    struct row names;
    if (!names_in_comment(search, first, &names))
        return STATUS_OK;
    sample->names =
        columns_names_in_row(&sample->arena, &names, table->dialect.delimiter, table->usable);
    return sample->names ? STATUS_OK : fail_memory(search->error);
}

// Refuses two columns that may be one with decimal commas: 1,05 is hardly the two numbers 1 and 5.
static enum status check_not_decimals(const struct search *search) {
    const struct sample *sample = search->sample;
    const struct table_options *options = &search->table->options;
    if (search->table->dialect.delimiter != ',' || sample->cells != 2 || options->delimiter ||
        search->table->notation.decimal_given)
        return STATUS_OK;
    size_t telling = sample->count;
    for (size_t i = sample->count; i-- > 0;) {
        const struct row *row = &sample->rows[i].row;
        struct numeral numeral;
        if (row->kind != ROW_CELLS)
            continue;
        if (numeral_scan(row->begin, row->end, ',', &numeral) != row->end)
            return STATUS_OK;
        if (numeral.decimals > 1 && numeral.end[-numeral.decimals] == '0')
            telling = i;
    }
    return telling == sample->count
               ? STATUS_OK
               : fail_row(search, telling,
                          "this may be two columns or one with decimal commas; give 'delimiter' "
                          "or 'decimal' as \",\"");
}

// Decides whether the first row of a table without a title is the header or data.
static enum status settle_first_row(struct search *search, size_t first) {
    const struct table_options *options = &search->table->options;
    const struct sampled_row *row = &search->sample->rows[first];
    enum role role = role_of(search, row);
    struct row names;
    if (options->header && role == ROLE_DATA && !options->skip_rows_given &&
        search->sample->cells > 1 && names_in_comment(search, first, &names))
        return fail_row(search, first,
                        "the header may be this row or the comment above it; give 'skip_rows' to "
                        "pass the comment, or 'header: false'");
    if (options->header_given)
        return options->header ? use_header(search, first) : use_no_header(search, first);
    if (role == ROLE_NAMES)
        return use_header(search, first);
    if (role == ROLE_MIXED || role == ROLE_UNCLEAR || may_be_labels(search, first))
        return fail_row(search, first,
                        "this row may be the header or data; give 'header' as true or false");
    TRY(check_not_decimals(search));
    return use_no_header(search, first);
}

static bool fits_data(const struct search *search, const struct sampled_row *header) {
    return header->filled <= search->sample->cells && header->cells >= search->filled;
}

static enum status fail_misfit(const struct search *search, const struct sampled_row *row) {
    bool commas = search->table->dialect.delimiter == ',' && row->cells < search->sample->cells;
    return rows_fail_at(search->source, row->row.position.line, 0, search->error,
                        "this row has %" PRId64 " cell%s, but the rows below have %" PRId64
                        "; if the data starts below it, give 'skip_rows: %" PRId64 "'%s",
                        row->cells, row->cells == 1 ? "" : "s", search->sample->cells,
                        row->next.line - 1,
                        commas ? "; if the commas are decimal ones, give 'decimal'" : "");
}

// Checks that none of the rows above the header, which are dropped, may be the real header or data.
static enum status check_title(const struct search *search, size_t header) {
    const struct sampled_row *rows = search->sample->rows;
    for (size_t i = 0; i < header; i++)
        if (rows[i].kinds[CELL_VALUE] > 0 && rows[i].kinds[CELL_TEXT] == 0)
            return rows_fail_at(search->source, rows[i].row.position.line, 0, search->error,
                                "these values are above what seems the header, on line %" PRId64
                                "; give 'skip_rows' as the number of lines above the table",
                                rows[header].row.position.line);
    const struct sampled_row *above = header ? &rows[header - 1] : NULL;
    if (above && above->row.kind == ROW_CELLS && !is_rule(above) && fits_data(search, above) &&
        above->cells - above->kinds[CELL_EMPTY] >=
            rows[header].cells - rows[header].kinds[CELL_EMPTY])
        return rows_fail_at(search->source, rows[header].row.position.line, 0, search->error,
                            "this row may be the header, a row of units or data; give 'skip_rows' "
                            "as the number of lines above the header or the data, or list its "
                            "text under 'missing'");
    return STATUS_OK;
}

static enum status find_below_title(struct search *search, size_t first) {
    const struct sample *sample = search->sample;
    size_t header = sample->count, i = first;
    for (; i < sample->count; i = next_with_cells(sample, i + 1)) {
        const struct sampled_row *row = &sample->rows[i];
        enum role role = row->cells == sample->cells ? role_of(search, row) : ROLE_NAMES;
        if (role == ROLE_DATA || role == ROLE_MIXED)
            break;
        if (role == ROLE_NAMES && !is_rule(row))
            header = i;
    }
    if (header == sample->count || i == sample->count)
        return settle_first_row(search, first);
    const struct sampled_row *row = &sample->rows[header];
    if (!fits_data(search, row) || (row->cells != sample->cells && sample_row_has_values(row)))
        return fail_misfit(search, row);
    TRY(check_title(search, header));
    return use_header(search, header);
}

enum status header_find(const struct source *source, struct table *table, struct sample *sample,
                        struct error *error) {
    const struct table_options *options = &table->options;
    struct search search = {.source = source, .table = table, .sample = sample, .error = error};
    search.votes = arena_allocate(&sample->arena, (size_t)sample->cells, sizeof *search.votes);
    if (!search.votes)
        return fail_memory(error);
    survey_columns(&search);
    size_t first = next_with_cells(sample, 0);
    if (options->header_given && !options->header)
        return use_no_header(&search, first);
    bool skips = options->skip_rows_given;
    // The names that the job asks for show the header best.
    for (size_t i = first; i < sample->count && (i == first || !skips); i++) {
        bool named = false;
        if (fits_data(&search, &sample->rows[i]))
            TRY(columns_named_in(table, &sample->rows[i], &named, error));
        if (named)
            return use_header(&search, i);
    }
    return skips ? settle_first_row(&search, first) : find_below_title(&search, first);
}
