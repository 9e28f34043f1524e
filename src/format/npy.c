// This file reads NumPy's .npy, which holds a magic string, a version, the length of the header,
// the header as a Python dict, and the elements.
#include "format/npy.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "format/fortran.h"

static const char magic[] = "\223NUMPY";

enum {
    MAGIC_BYTES = sizeof magic - 1,
    LENGTH_AT = MAGIC_BYTES + 2,
    WINDOW_BYTES = 4096, // the header is read in pieces, so a false length wastes no memory
    END_OF_HEADER = -1,
};

struct parser {
    struct source *source;
    const struct npy_bytes *bytes;
    struct error *error;
    int64_t at, end; // offsets in `bytes`
    bool fortran_order;
    int64_t window_start, window_end;
    unsigned char window[WINDOW_BYTES];
};

// Returns the byte at which the parser stands. A failed read looks like the header's end, and its
// error is the one that is reported.
static int peek(struct parser *parser) {
    if (parser->at >= parser->end)
        return END_OF_HEADER;
    if (parser->at >= parser->window_end) {
        int64_t size = min_int64(parser->end - parser->at, WINDOW_BYTES);
        if (parser->bytes->read(parser->bytes->context, parser->window, (size_t)size, parser->at,
                                parser->error) != STATUS_OK)
            return END_OF_HEADER;
        parser->window_start = parser->at;
        parser->window_end = parser->at + size;
    }
    return parser->window[parser->at - parser->window_start];
}

static int peek_token(struct parser *parser) {
    while (isspace(peek(parser)))
        parser->at++;
    return peek(parser);
}

static bool accept(struct parser *parser, char token) {
    bool found = peek_token(parser) == token;
    parser->at += found;
    return found;
}

static enum status expected(struct parser *parser, const char *what) {
    return source_fail_at(parser->source, parser->at, parser->error,
                          "the .npy header is damaged: expected %s", what);
}

static enum status parse_string(struct parser *parser, struct label *string) {
    int quote = peek_token(parser);
    if (quote != '\'' && quote != '"')
        return expected(parser, "a quoted string");
    *string = (struct label){""};
    parser->at++;
    for (size_t length = 0; peek(parser) != quote; parser->at++) {
        if (!isprint(peek(parser)) || length + 1 == sizeof string->text)
            return expected(parser, "a closing quote");
        string->text[length++] = (char)peek(parser);
    }
    parser->at++;
    return STATUS_OK;
}

static const char *explain_type(char letter) {
    if (letter == 'O')
        return "pickled Python objects, which are never loaded; save an array of numbers";
    if (letter == 'U' || letter == 'S')
        return "strings; save an array of numbers";
    if (letter == 'M' || letter == 'm')
        return "dates or durations; save it as .view('int64')";
    return "a type that is not supported; save it as bool, integers, float16 to float64 or complex";
}

static enum status parse_descr(struct parser *parser) {
    struct source *source = parser->source;
    if (peek_token(parser) == '[')
        return source_fail_at(source, parser->at, parser->error,
                              "the array has a structured dtype; save each field by itself");
    int64_t start = parser->at;
    struct label descr = {""};
    TRY(parse_string(parser, &descr));
    if (dtype_from_code(descr.text, &source->dtype, &source->swapped))
        return STATUS_OK;
    const char *code = descr.text + strspn(descr.text, "<>|=");
    return source_fail_at(source, start, parser->error, "the dtype '%s' holds %s", descr.text,
                          explain_type(code[0]));
}

static enum status parse_fortran_order(struct parser *parser) {
    parser->fortran_order = peek_token(parser) == 'T';
    for (const char *word = parser->fortran_order ? "True" : "False"; *word; word++, parser->at++)
        if (peek(parser) != *word)
            return expected(parser, "True or False");
    return STATUS_OK;
}

static enum status parse_length(struct parser *parser, int64_t *length) {
    if (!isdigit(peek_token(parser)))
        return expected(parser, "a length, 0 or more");
    // Lengths stop growing just past the limit, so that none overflows.
    for (*length = 0; isdigit(peek(parser)); parser->at++)
        *length = min_int64(*length * 10 + (peek(parser) - '0'), MAX_ELEMENTS + 1);
    accept(parser, 'L'); // Python 2's long integers
    return STATUS_OK;
}

static enum status parse_shape(struct parser *parser) {
    struct shape shape = {0};
    if (!accept(parser, '('))
        return expected(parser, "a shape in parentheses");
    int64_t start = parser->at - 1;
    while (!accept(parser, ')')) {
        if (shape.rank == MAX_DIMENSIONS)
            return source_fail_at(parser->source, start, parser->error,
                                  "the array passes the limit of %d dimensions", MAX_DIMENSIONS);
        TRY(parse_length(parser, &shape.lengths[shape.rank++]));
        if (!accept(parser, ',') && peek_token(parser) != ')')
            return expected(parser, "',' or ')'");
    }
    if (!shape_within_limits(&shape))
        return source_fail_at(parser->source, start, parser->error,
                              "the header's shape passes the limit of 2^48 elements");
    parser->source->shape = shape;
    return STATUS_OK;
}

static const struct field {
    const char *key;
    enum status (*parse)(struct parser *parser);
} fields[] = {
    {"descr", parse_descr},
    {"fortran_order", parse_fortran_order},
    {"shape", parse_shape},
};

static enum status parse_field(struct parser *parser, bool seen[]) {
    int64_t start = parser->at;
    struct label key = {""};
    TRY(parse_string(parser, &key));
    if (!accept(parser, ':'))
        return expected(parser, "':'");
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (strcmp(key.text, fields[i].key) == 0 && !seen[i]) {
            seen[i] = true;
            return fields[i].parse(parser);
        }
    }
    return source_fail_at(parser->source, start, parser->error,
                          "the .npy header has an unknown or repeated key '%s'", key.text);
}

static enum status parse_header(struct parser *parser) {
    bool seen[COUNT_OF(fields)] = {false};
    if (!accept(parser, '{'))
        return expected(parser, "'{'");
    while (!accept(parser, '}')) {
        TRY(parse_field(parser, seen));
        if (!accept(parser, ',') && peek_token(parser) != '}')
            return expected(parser, "',' or '}'");
    }
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (!seen[i])
            return source_fail_at(parser->source, parser->at - 1, parser->error,
                                  "the .npy header lacks '%s'", fields[i].key);
    peek_token(parser);
    return parser->at == parser->end ? STATUS_OK : expected(parser, "only spaces after '}'");
}

static bool npy_recognises(const struct source *source, const unsigned char *start, size_t size) {
    (void)source;
    return size >= MAGIC_BYTES && memcmp(start, magic, MAGIC_BYTES) == 0;
}

// Sets the parser's range to the header.
static enum status find_header(struct parser *parser) {
    const struct source *source = parser->source;
    struct error *error = parser->error;
    const struct npy_bytes *bytes = parser->bytes;
    int64_t size = bytes->size;
    unsigned char start[LENGTH_AT + 4] = {0};
    if (size == 0)
        return source_fail_at(source, 0, error, "the file is empty");
    TRY(bytes->read(bytes->context, start, (size_t)min_int64(size, LENGTH_AT), 0, error));
    if (memcmp(start, magic, (size_t)min_int64(size, MAGIC_BYTES)) != 0)
        return source_fail_at(source, 0, error,
                              "not a .npy file: it does not start with \\x93NUMPY");
    int major = start[MAGIC_BYTES], minor = start[MAGIC_BYTES + 1];
    if (size >= LENGTH_AT && (major < 1 || major > 3 || minor != 0))
        return source_fail_at(source, MAGIC_BYTES, error,
                              "unknown .npy version %d.%d: 1.0 to 3.0 are read", major, minor);
    int length_bytes = major == 1 ? 2 : 4;
    parser->at = parser->end = LENGTH_AT + length_bytes;
    if (parser->at <= size)
        TRY(bytes->read(bytes->context, start + LENGTH_AT, (size_t)length_bytes, LENGTH_AT, error));
    for (int i = 0; i < length_bytes; i++)
        parser->end += (int64_t)start[LENGTH_AT + i] << (8 * i);
    if (parser->end > size)
        return source_fail_at(source, size, error, "the file is truncated inside its header");
    return STATUS_OK;
}

// Checks that the elements fill the file exactly. NumPy ignores bytes after the array, but they
// mean a wrong header or several arrays in one file, and either would give a result from only part
// of the data.
static enum status check_size(const struct source *source, int64_t offset, int64_t size,
                              struct error *error) {
    int64_t needed = shape_elements(&source->shape) * (int64_t)dtypes[source->dtype].size;
    int64_t held = size - offset;
    if (held == needed)
        return STATUS_OK;
    return source_fail_at(
        source, offset + min_int64(held, needed), error,
        "the file is %s: %s of shape %s takes %" PRId64 " bytes, but %" PRId64 " follow the header",
        held < needed ? "truncated" : "longer than its header says", dtypes[source->dtype].name,
        shape_format(&source->shape).text, needed, held);
}

static bool orders_differ(const struct shape *shape) {
    int long_axes = 0;
    for (int axis = 0; axis < shape->rank; axis++)
        long_axes += shape->lengths[axis] > 1;
    return long_axes > 1;
}

enum status npy_read_header(struct source *source, const struct npy_bytes *bytes,
                            struct error *error) {
    struct parser parser = {.source = source, .bytes = bytes, .error = error};
    TRY(find_header(&parser));
    TRY(parse_header(&parser));
    TRY(check_size(source, parser.end, bytes->size, error));
    source->data_offset = parser.end;
    source->fortran_order = parser.fortran_order && orders_differ(&source->shape);
    source->contiguous = !source->fortran_order;
    return STATUS_OK;
}

static enum status read_file(void *context, void *data, size_t size, int64_t offset,
                             struct error *error) {
    const struct source *source = context;
    return file_read_at(source->descriptor, source->path, data, size, offset, error);
}

static enum status npy_open(struct source *source, struct error *error) {
    return npy_read_header(source, &(struct npy_bytes){source->opened.st_size, read_file, source},
                           error);
}

static enum status npy_read(const struct source *source, int64_t first, int64_t count,
                            void *elements, struct error *error) {
    return fortran_read(source, source->data_offset, first, count, elements, error);
}

const struct format npy_format = {
    .name = "npy",
    .extensions = {".npy"},
    .recognises = npy_recognises,
    .open = npy_open,
    .read = npy_read,
};
