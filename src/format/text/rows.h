// Cuts a text file into rows, and rows into cells. A quote counts only at the start of a cell.
#ifndef GPUBATCH_FORMAT_TEXT_ROWS_H
#define GPUBATCH_FORMAT_TEXT_ROWS_H

#include "format/format.h"

#define MAX_ROW_BYTES (4 << 20)

// Delimiters that stand for more than themselves.
#define DELIMITER_SPACES ' ' // any run of spaces and tabs
#define DELIMITER_NONE '\0'  // one column

struct dialect {
    char delimiter;
    bool without_comments; // so # is a character like any other
    bool checks_utf8;      // a row that is not valid UTF-8 is refused
};

// The start of a line.
struct position {
    int64_t offset; // in the file
    int64_t line;   // from 1
};

enum row_kind {
    ROW_END, // of the file
    ROW_CELLS,
    ROW_COMMENT,
    ROW_BLANK,
    ROW_BARE, // delimiters and nothing else
};

// The text is as in the file, and lasts until the cursor moves.
struct row {
    enum row_kind kind;
    const char *begin, *end; // without the line ending
    struct position position;
};

// Set `source` and `dialect`, zero the rest, and seek. One thread uses it.
struct cursor {
    const struct source *source;
    struct dialect dialect;
    struct position position; // of the next row
    int64_t fetched;          // the offset that follows the buffer's content
    int64_t expected_end;
    char *buffer; // a zero byte follows the content
    size_t at, length, capacity;
};

// Little is read ahead past `expected_end`, though rows there can still be had.
void cursor_seek(struct cursor *cursor, struct position position, int64_t expected_end);
enum status cursor_next(struct cursor *cursor, struct row *row, struct error *error);
// Moves past the next line ending, quoted or not. Gives up somewhere past `expected_end`.
enum status cursor_skip_line(struct cursor *cursor, struct error *error);
void cursor_free(struct cursor *cursor);

// Without the blanks and quotes around it; a quote inside is still doubled.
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

// STATUS_INVALID, as "path, line L, column C: cause". Columns count cells from 1; 0 names none.
enum status rows_fail_at(const struct source *source, int64_t line, int64_t column,
                         struct error *error, const char *format, ...) PRINTF_LIKE(5, 6);
// Fails like rows_fail_at, for a byte that is not text in the encoding that the job names.
enum status rows_fail_encoding(const struct source *source, struct position position, char byte,
                               const char *encoding, struct error *error);

#endif
