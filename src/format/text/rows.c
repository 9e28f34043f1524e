#include "format/text/rows.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistr.h>

#include "base/array.h"
#include "base/file.h"

enum {
    READ_BYTES = 64 << 10, // a read of this size stays in the second-level cache
    OVERRUN_BYTES = 2 << 10,
    DOS_END_OF_FILE = 0x1a,
};

enum status rows_fail_at(const struct source *source, int64_t line, int64_t column,
                         struct error *error, const char *format, ...) {
    char cause[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return fail(error, STATUS_INVALID, "%s, line %" PRId64 "%s: %s", source->path, line,
                column ? label_format(", column %" PRId64, column).text : "", cause);
}

enum status rows_fail_encoding(const struct source *source, struct position position, char byte,
                               const char *encoding, struct error *error) {
    return rows_fail_at(source, position.line, 0, error,
                        "byte %" PRId64 " (0x%02x) is not %s text; give the file's true 'encoding'",
                        position.offset, (unsigned char)byte, encoding);
}

void cursor_seek(struct cursor *cursor, struct position position, int64_t expected_end) {
    cursor->position = position;
    cursor->fetched = position.offset;
    cursor->expected_end = expected_end;
    cursor->at = cursor->length = 0;
}

void cursor_free(struct cursor *cursor) {
    free(cursor->buffer);
    cursor->buffer = NULL;
    cursor->capacity = 0;
}

static bool all_fetched(const struct cursor *cursor) {
    return cursor->fetched >= cursor->source->opened.st_size;
}

// Moves what is unread to the buffer's start and reads more, at least doubling a long row.
static enum status fetch(struct cursor *cursor, struct error *error) {
    const struct source *source = cursor->source;
    size_t kept = cursor->length - cursor->at;
    int64_t wanted = max_int64(cursor->expected_end - cursor->fetched, 0) + OVERRUN_BYTES;
    wanted = max_int64(min_int64(wanted, READ_BYTES), (int64_t)kept);
    size_t size = (size_t)min_int64(wanted, source->opened.st_size - cursor->fetched);
    size_t needed = kept + size + 1;
    if (kept)
        memmove(cursor->buffer, cursor->buffer + cursor->at, kept);
    cursor->at = 0;
    cursor->length = kept;
    if (needed > cursor->capacity &&
        !ARRAY_RESERVE(NULL, cursor->buffer, cursor->capacity, needed + OVERRUN_BYTES))
        return fail_memory(error);
    TRY(file_read_at(source->descriptor, source->path, cursor->buffer + kept, size, cursor->fetched,
                     error));
    cursor->length += size;
    cursor->fetched += (int64_t)size;
    cursor->buffer[cursor->length] = '\0';
    return STATUS_OK;
}

static void advance(struct cursor *cursor, const char *to, int64_t lines) {
    size_t length = (size_t)(to - (cursor->buffer + cursor->at));
    cursor->at += length;
    cursor->position.line += lines;
    cursor->position.offset += (int64_t)length;
}

static bool is_blank(char character) {
    return character == ' ' || character == '\t';
}

static bool is_padding(char character, char delimiter) {
    return is_blank(character) && character != delimiter;
}

static bool is_delimiter(char character, char delimiter) {
    return character == delimiter || (delimiter == DELIMITER_SPACES && character == '\t');
}

// Tells whether a line is a comment. #N/A, #3 and #ff0000 are cells, not comments.
static bool is_comment(const char *at, struct dialect dialect) {
    while (*at == ' ')
        at++;
    if (*at != '#' || dialect.without_comments)
        return false;
    at += strspn(at, "#");
    return *at == ' ' || is_padding(*at, dialect.delimiter) || *at == '\n' || *at == '\r' || !*at;
}

static bool starts_cell(const char *row, const char *quote, char delimiter) {
    while (quote > row && !is_delimiter(quote[-1], delimiter) && is_blank(quote[-1]))
        quote--;
    return quote == row || is_delimiter(quote[-1], delimiter);
}

// An extent says how far a row reaches in a buffer.
struct extent {
    const char *end;   // a line ending or a zero byte
    int64_t breaks;    // line endings inside quotes
    int64_t opened_at; // `breaks` at the last opening quote
    bool open;         // that quote is not closed
    bool stray;        // that quote is closed on a later line, in the middle of a cell
};

// Returns what follows the closing quote, or the zero byte that comes before any.
static const char *pass_quoted(const char *at, char delimiter, struct extent *extent) {
    extent->opened_at = extent->breaks;
    for (;; at++) {
        at += strcspn(at, "\"\r\n");
        if (*at == '"' && *++at != '"')
            break;
        extent->open = !*at;
        if (extent->open)
            return at;
        extent->breaks += *at == '\n' || (*at == '\r' && at[1] != '\n');
    }
    const char *next = at;
    while (!is_delimiter(*next, delimiter) && is_blank(*next))
        next++;
    extent->stray = extent->breaks > extent->opened_at && !is_delimiter(*next, delimiter) &&
                    !strchr("\r\n", *next);
    return at;
}

static struct extent measure_row(const char *row, struct dialect dialect) {
    char delimiter = dialect.delimiter;
    struct extent extent = {0};
    const char *at = row + strcspn(row, is_comment(row, dialect) ? "\r\n" : "\"\r\n");
    while (*at == '"' && !extent.stray) {
        at = starts_cell(row, at, delimiter) ? pass_quoted(at + 1, delimiter, &extent) : at + 1;
        at += strcspn(at, "\"\r\n");
    }
    extent.end = at;
    return extent;
}

static enum row_kind kind_of_row(const char *at, const char *end, struct dialect dialect) {
    if (is_comment(at, dialect) || (end - at == 1 && *at == DOS_END_OF_FILE))
        return ROW_COMMENT;
    enum row_kind kind = ROW_BLANK;
    for (; at < end; at++) {
        if (*at == dialect.delimiter && dialect.delimiter != DELIMITER_SPACES)
            kind = ROW_BARE;
        else if (!is_blank(*at))
            return ROW_CELLS;
    }
    return kind;
}

static const char *past_line_ending(const char *at) {
    return at + (*at != '\0') + (at[0] == '\r' && at[1] == '\n');
}

static enum status check_extent(const struct cursor *cursor, const struct extent *extent,
                                bool whole, struct error *error) {
    const struct source *source = cursor->source;
    int64_t line = cursor->position.line;
    if (!*extent->end && extent->end < cursor->buffer + cursor->length)
        return rows_fail_at(source, line + extent->breaks, 0, error,
                            "a zero byte: this is not text, or it is damaged");
    if (extent->stray)
        return rows_fail_at(source, line + extent->opened_at, 0, error,
                            "a quote opens here and is closed inside a cell of line %" PRId64,
                            line + extent->breaks);
    bool too_long = extent->end - (cursor->buffer + cursor->at) > MAX_ROW_BYTES;
    if (extent->open && (whole || too_long))
        return rows_fail_at(source, line + extent->opened_at, 0, error,
                            "a quote opens here and is not closed");
    if (too_long)
        return rows_fail_at(source, line, 0, error, "the row passes the limit of 4 MiB");
    return STATUS_OK;
}

static enum status check_utf8(const struct cursor *cursor, const char *begin, const char *end,
                              struct error *error) {
    const char *bad = (const char *)u8_check((const uint8_t *)begin, (size_t)(end - begin));
    if (!bad)
        return STATUS_OK;
    struct position position = {cursor->position.offset + (bad - begin), cursor->position.line};
    for (const char *at = begin; at < bad; at++)
        position.line += *at == '\n' || (*at == '\r' && at[1] != '\n');
    return rows_fail_encoding(cursor->source, position, *bad, "UTF-8", error);
}

enum status cursor_next(struct cursor *cursor, struct row *row, struct error *error) {
    *row = (struct row){.kind = ROW_END, .position = cursor->position};
    for (;;) {
        if (cursor->at < cursor->length) {
            const char *begin = cursor->buffer + cursor->at;
            struct extent extent = measure_row(begin, cursor->dialect);
            // One more byte must be in sight: a line feed may follow a carriage return.
            bool whole = extent.end + 1 < cursor->buffer + cursor->length || all_fetched(cursor);
            TRY(check_extent(cursor, &extent, whole, error));
            if (whole) {
                if (cursor->dialect.checks_utf8)
                    TRY(check_utf8(cursor, begin, extent.end, error));
                row->kind = kind_of_row(begin, extent.end, cursor->dialect);
                row->begin = begin;
                row->end = extent.end;
                advance(cursor, past_line_ending(extent.end), extent.breaks + 1);
                return STATUS_OK;
            }
        } else if (all_fetched(cursor)) {
            return STATUS_OK;
        }
        TRY(fetch(cursor, error));
    }
}

enum status cursor_skip_line(struct cursor *cursor, struct error *error) {
    for (;;) {
        if (cursor->at < cursor->length) {
            const char *at = cursor->buffer + cursor->at, *end = cursor->buffer + cursor->length;
            while (at < end && *at != '\n' && *at != '\r')
                at++;
            if (at + 1 < end || all_fetched(cursor)) {
                advance(cursor, past_line_ending(at), 1);
                return STATUS_OK;
            }
            advance(cursor, at, 0);
        }
        if (all_fetched(cursor) || cursor->position.offset > cursor->expected_end)
            return STATUS_OK;
        TRY(fetch(cursor, error));
    }
}

struct splitter splitter_start(const struct row *row, char delimiter) {
    struct splitter splitter = {row->begin, row->end, delimiter};
    while (splitter.end > splitter.at && is_blank(splitter.end[-1]) &&
           (delimiter == DELIMITER_SPACES || splitter.end[-1] != delimiter))
        splitter.end--;
    return splitter;
}

static const char *closing_quote(const char *at, const char *end) {
    for (; (at = memchr(at, '"', (size_t)(end - at))); at += 2)
        if (at + 1 == end || at[1] != '"')
            return at;
    return NULL;
}

static const char *next_delimiter(const char *at, const char *end, char delimiter) {
    if (delimiter != DELIMITER_SPACES) {
        const char *found = memchr(at, delimiter, (size_t)(end - at));
        return found ? found : end;
    }
    while (at < end && !is_blank(*at))
        at++;
    return at;
}

bool splitter_next(struct splitter *splitter, struct cell *cell) {
    const char *at = splitter->at, *end = splitter->end;
    char delimiter = splitter->delimiter;
    if (!at)
        return false;
    while (at < end && (*at == ' ' || is_padding(*at, delimiter)))
        at++;
    const char *quote = at < end && *at == '"' ? closing_quote(at + 1, end) : NULL;
    const char *stop = next_delimiter(quote ? quote : at, end, delimiter);
    splitter->at = stop < end ? stop + 1 : NULL;
    while (stop > at && is_blank(stop[-1]))
        stop--;
    *cell = (struct cell){at, stop, quote && quote + 1 == stop};
    if (cell->quoted) {
        for (cell->begin++; is_blank(*cell->begin);)
            cell->begin++;
        for (cell->end--; cell->end > cell->begin && is_blank(cell->end[-1]);)
            cell->end--;
    }
    return true;
}
