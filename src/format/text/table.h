// This header joins the files that read delimited text. Opening reads the job's keys (keys.c),
// settles the encoding (transcode.c), takes a sample of the first rows (sample.c), finds the header
// in it (header.c) and the columns that the job wants (columns.c), and indexes the rows (index.c).
// csv.c then reads rows into elements. The source owns the table.
#ifndef GPUBATCH_FORMAT_TEXT_TABLE_H
#define GPUBATCH_FORMAT_TEXT_TABLE_H

#include <string.h>

#include "format/text/cell.h"

// This pairs a column of the file with its position in the array's rows.
struct chosen_column {
    int64_t column, position;
};

// A segment is the rows that start in one stretch of the file.
struct segment {
    struct position start;
    int64_t first_row;
};

// A gap is a row of bare delimiters, or an empty line in a table of one column. It may be a
// separator or stand for missing values.
enum gap_rule {
    GAPS_UNDECIDED, // gaps are skipped at the end of the file, and refused elsewhere
    GAPS_SKIPPED,
    GAPS_MISSING,
};

// These are what the job's keys say about the table's layout.
struct table_options {
    const struct key_choice *columns;
    size_t column_count;  // 0 if the job reads all columns
    bool single_column;   // `columns` is not written as a list, so the array is 1-D
    char delimiter;       // 0 if the job gives none
    const char *encoding; // iconv's name for it, or NULL
    int64_t skip_rows, skip_footer;
    bool header;
    bool skip_rows_given, skip_footer_given, header_given, comments_given;
};

// This is a source's state. It and all that it points to are in the source's arena.
struct table {
    struct table_options options;
    struct dialect dialect;
    struct notation notation;
    enum gap_rule gaps;
    struct position data; // the first line after the header
    bool has_header;
    // A row has `width` to `most_cells` cells, and those from `usable` on are empty. The three
    // differ only where delimiters trail.
    int64_t width, usable, most_cells;
    struct chosen_column *chosen; // sorted by their column in the file
    int64_t chosen_count;
    struct segment *segments; // an extra one after the last marks the end of the file
    int64_t segment_count;
    int64_t rows;
};

#define SAMPLE_ROWS 256

struct sampled_row {
    struct row row;
    struct position next;
    int64_t cells;
    int64_t filled; // the number of cells up to the last that is not empty
    int64_t kinds[CELL_KIND_COUNT];
};

// A sample holds what only opening needs. It starts zeroed, and its owner frees the arena.
struct sample {
    struct arena arena;
    struct position start; // the first line after those of `skip_rows`
    struct sampled_row *rows;
    size_t count;
    int64_t cells;      // the number of cells in the usual row of data
    size_t data;        // the first row past the header
    const char **names; // the `usable` columns' names in UTF-8; NULL if the file has none
};

static inline bool sample_row_has_values(const struct sampled_row *row) {
    return row->kinds[CELL_VALUE] + row->kinds[CELL_MISSING] > 0;
}

static inline bool table_row_is_gap(const struct table *table, const struct row *row) {
    return row->kind == ROW_BARE || (row->kind == ROW_BLANK && table->width == 1);
}

// Tells whether a row is a comment with no space after its #. That is so only if it lacks the
// delimiter, and so cannot be a row.
static inline bool is_tight_comment(const struct table *table, const struct row *row) {
    char delimiter = table->dialect.delimiter;
    return *row->begin == '#' && !table->dialect.without_comments && table->width > 1 &&
           delimiter != DELIMITER_SPACES &&
           !memchr(row->begin, delimiter, (size_t)(row->end - row->begin));
}

static inline bool table_row_is_data(const struct table *table, const struct row *row) {
    return row->kind == ROW_CELLS ? !is_tight_comment(table, row)
                                  : table->gaps == GAPS_MISSING && table_row_is_gap(table, row);
}

extern const struct format_key table_keys[];
// Tells whether a job or a "sep=" line may name this character as the delimiter.
bool table_can_delimit(char character);

// These are the steps of opening, in their order.
enum status table_read_keys(struct source *source, struct table *table, struct error *error);
enum status transcode_table(struct source *source, struct table *table, struct sample *sample,
                            struct error *error);
enum status sample_take(const struct source *source, struct table *table, struct sample *sample,
                        struct error *error);
enum status header_find(const struct source *source, struct table *table, struct sample *sample,
                        struct error *error);
enum status columns_choose(struct source *source, struct table *table, struct sample *sample,
                           struct error *error);
enum status index_build(struct source *source, struct table *table, const struct sample *sample,
                        struct error *error);

// Counts a row's cells by kind.
void sample_describe(const struct table *table, struct sampled_row *row);
// Sets `named` if the job's `columns` has at least one name, and the row has all of them.
enum status columns_named_in(const struct table *table, const struct sampled_row *row, bool *named,
                             struct error *error);
// Returns a row's first `count` cells as names, with "" where it has fewer. Returns NULL if memory
// runs out.
const char **columns_names_in_row(struct arena *arena, const struct row *row, char delimiter,
                                  int64_t count);

// Puts a cursor before row `first`, to read up to row `last`.
enum status index_seek(const struct table *table, struct cursor *cursor, int64_t first,
                       int64_t last, struct error *error);
// Reads the next row of data, which according to the index exists.
enum status index_next(const struct table *table, struct cursor *cursor, struct row *row,
                       struct error *error);

#endif
