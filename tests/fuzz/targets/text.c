// The input is a line of letters, each of which sets a key of the dataset, and then delimited text.
// If that line starts with "rows" or "vast", the last rows are repeated.
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "tests/fuzz/fuzz.h"

enum {
    MOST_COLUMNS = 2,
    LONG_FILE_BYTES = 66 << 10,  // past the reader's buffer, and the first stretch of its index
    VAST_FILE_BYTES = 520 << 10, // so that threads build the index, from guessed starts of rows
};

static const char path[] = "input.csv";

static const char *const missing[] = {"-999", "?"};
static const struct column_choice by_name[MOST_COLUMNS] = {{.name = "b"}, {.name = "A"}};
static const struct column_choice by_index[MOST_COLUMNS] = {{.index = -1}, {.index = 0}};

// Returns the key that it sets, or 0.
static unsigned set_layout(struct source_options *options, char letter) {
    static const char *const delimiters[] = {",", ";", "\t", " ", "|"};
    switch (letter) {
    case ',':
    case ';':
    case '\t':
    case ' ':
    case '|':
        for (size_t i = 0; i < COUNT_OF(delimiters); i++)
            if (delimiters[i][0] == letter)
                options->delimiter = delimiters[i];
        return DATASET_DELIMITER;
    case 'H':
    case 'h':
        options->header = letter == 'H';
        return DATASET_HEADER;
    case 'S':
        options->skip_rows++;
        return DATASET_SKIP_ROWS;
    case 'F':
        options->skip_footer++;
        return DATASET_SKIP_FOOTER;
    case 'E':
    case 'e':
        options->empty_rows = letter == 'E' ? "missing" : "skip";
        return DATASET_EMPTY_ROWS;
    case 'N':
    case 'n':
    case 'I':
    case 'i':
        options->columns = tolower(letter) == 'n' ? by_name : by_index;
        options->single_column = islower(letter);
        options->column_count = options->single_column ? 1 : MOST_COLUMNS;
        return DATASET_COLUMNS;
    default:
        return 0;
    }
}

static unsigned set_notation(struct source_options *options, char letter) {
    static const char type_letters[] = "?0123456789Zz"; // in the order of enum dtype
    const char *type = memchr(type_letters, letter, sizeof type_letters - 1);
    if (type) {
        options->dtype = (enum dtype)(type - type_letters);
        return DATASET_DTYPE;
    }
    switch (letter) {
    case 'P':
    case 'p':
        options->decimal = letter == 'P' ? "." : ",";
        return DATASET_DECIMAL;
    case 'D':
    case 'd':
        options->date_order = letter == 'D' ? "dmy" : "mdy";
        return DATASET_DATE_ORDER;
    case 'M':
        options->missing = missing;
        options->missing_count = COUNT_OF(missing);
        return DATASET_MISSING;
    default:
        return 0;
    }
}

// Some causes concern the whole file, or a key, and so have no line.
static void require_refusal_of_text(enum status status, const struct error *error, size_t size) {
    require(status == STATUS_INVALID && strstr(error->message, path),
            "bad input has status 2 and names its file: %d, '%s'", status, error->message);
    static const char place[] = "input.csv, line ";
    if (strncmp(error->message, place, strlen(place)) != 0)
        return;
    unsigned long line = strtoul(error->message + strlen(place), NULL, 10);
    require(line >= 1 && line <= size + 1, "the line is in the file: '%s'", error->message);
}

struct reading {
    struct error error;
    struct shape shape;
    char *elements; // NULL after a refusal
    size_t bytes;
};

static struct reading read_text(const struct text *file, const struct source_options *options) {
    struct reading reading = {0};
    struct source source;
    write_file(path, file->data, file->length);
    enum status status = source_open(&source, path, options, &reading.error);
    if (status == STATUS_OK) {
        // Ragged rows show only when they are read. Until then the shape may pass any size.
        int64_t count =
            min_int64(shape_elements(&source.shape), MOST_COLUMNS * (int64_t)file->length + 1);
        char *trial = allocate((size_t)count * dtypes[source.dtype].size);
        status = source_read(&source, 0, count, trial, &reading.error);
        free(trial);
        reading.shape = source.shape;
        if (status == STATUS_OK)
            reading.elements = read_whole_and_in_pieces(&source, &reading.bytes);
        source_close(&source);
    }
    if (status != STATUS_OK)
        require_refusal_of_text(status, &reading.error, file->length);
    return reading;
}

static bool is_plain(const struct text *file) {
    for (size_t i = 0; i < file->length; i++)
        if (!isprint((unsigned char)file->data[i]) && file->data[i] != '\t' &&
            file->data[i] != '\n')
            return false;
    return true;
}

// As Windows saves "Unicode text": UTF-16 with a byte-order mark, and CR LF.
static void check_saved_again(const struct text *file, const struct source_options *options,
                              const struct reading *plain) {
    struct text saved = {0};
    text_append(&saved, "\xff\xfe", 2);
    for (size_t i = 0; i < file->length; i++) {
        if (file->data[i] == '\n')
            text_append(&saved, "\r", 2);
        text_append(&saved, (const char[]){file->data[i], 0}, 2);
    }
    struct reading again = read_text(&saved, options);
    require(again.elements && shape_equal(&again.shape, &plain->shape) &&
                memcmp(again.elements, plain->elements, plain->bytes) == 0,
            "text reads the same when saved on Windows: '%s'", again.error.message);
    free(again.elements);
    text_free(&saved);
}

// Repeats the lines that start in the text's second half.
static void lengthen(struct text *file, const char *text, size_t size, size_t wanted) {
    const char *newline = memchr(text + size / 2, '\n', size - size / 2), *end = text + size;
    while (newline && newline + 1 < end && file->length < wanted)
        text_append(file, newline + 1, (size_t)(end - newline - 1));
}

// It takes a whole word, so that few inputs are this slow.
static size_t wanted_size(const char *data, size_t size) {
    if (size > 4 && memcmp(data, "rows", 4) == 0)
        return LONG_FILE_BYTES;
    return size > 4 && memcmp(data, "vast", 4) == 0 ? VAST_FILE_BYTES : 0;
}

static void run(const char *data, size_t size) {
    struct source_options options = {.format = &csv_format};
    size_t at = 0;
    for (; at < size && data[at] != '\n'; at++)
        options.given |= set_layout(&options, data[at]) | set_notation(&options, data[at]);
    at += at < size;
    struct text file = {0};
    text_append(&file, data + at, size - at);
    size_t wanted = wanted_size(data, size);
    lengthen(&file, data + at, size - at, wanted);
    struct reading reading = read_text(&file, &options);
    if (reading.elements && !wanted && is_plain(&file))
        check_saved_again(&file, &options, &reading);
    free(reading.elements);
    text_free(&file);
}

const struct fuzz_target text_target = {.name = "text", .run = run};
