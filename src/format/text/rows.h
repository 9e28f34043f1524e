// This module cuts a text file into rows, and rows into cells. A quote counts only at the start of
// a cell. A cursor owns its buffer, and rows and cells point into that.
#ifndef GPUBATCH_FORMAT_TEXT_ROWS_H
#define GPUBATCH_FORMAT_TEXT_ROWS_H

#include "format/format.h"

#define MAX_ROW_BYTES (4 << 20)

// These two delimiters have a special meaning.
#define DELIMITER_SPACES ' ' // any run of spaces and tabs
#define DELIMITER_NONE '\0'  // the table has one column

struct dialect {
    char delimiter;
    bool without_comments; // if set, # is a character like any other
    bool checks_utf8;      // a row that is not valid UTF-8 is refused
};

// A position is the start of a line.
struct position {
    int64_t offset; // bytes from the file's start
    int64_t line;   // counted from 1
};

enum row_kind {
    ROW_END, // there are no more rows
    ROW_CELLS,
    ROW_COMMENT,
    ROW_BLANK,
    ROW_BARE, // delimiters and nothing else
};

// A row's text is valid until the cursor moves.
struct row {
    enum row_kind kind;
    const char *begin, *end; // without the line ending
    struct position position;
};

// To make a cursor, set `source` and `dialect`, zero the rest, and seek. Only one thread may use
// it.
struct cursor {
    const struct source *source;
    struct dialect dialect;
    struct position position; // where the next row starts
    int64_t fetched;          // the offset that follows the buffer's content
    int64_t expected_end;
    char *buffer; // a zero byte follows the content
    size_t at, length, capacity;
};

// Moves the cursor to a line. Little is read ahead past the offset `expected_end`, though the rows
// there can still be read.
void cursor_seek(struct cursor *cursor, struct position position, int64_t expected_end);
enum status cursor_next(struct cursor *cursor, struct row *row, struct error *error);
// Moves past the next line ending, even a quoted one. If it finds none, it gives up somewhere past
// `expected_end`.
enum status cursor_skip_line(struct cursor *cursor, struct error *error);
void cursor_free(struct cursor *cursor);

// A cell excludes the blanks and quotes around it. A quote inside it is still doubled.
struct cell {
    const char *begin, *end;
    bool quoted;
};

struct splitter {
    const char *at; // NULL after the last cell
    const char *end;
    char delimiter;
};

struct splitter splitter_start(const struct row *row, char delimiter);
bool splitter_next(struct splitter *splitter, struct cell *cell);

// Fails with STATUS_INVALID and "path, line L, column C: cause". Columns count cells from 1; with 0
// no column is named.
enum status rows_fail_at(const struct source *source, int64_t line, int64_t column,
                         struct error *error, const char *format, ...) PRINTF_LIKE(5, 6);
// Fails like rows_fail_at, for a byte that is not text in the encoding that the job names.
enum status rows_fail_encoding(const struct source *source, struct position position, char byte,
                               const char *encoding, struct error *error);

#endif
