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
static const struct key_choice by_name[MOST_COLUMNS] = {{.name = "b"}, {.name = "A"}};
static const struct key_choice by_index[MOST_COLUMNS] = {{.index = -1}, {.index = 0}};

struct keys {
    struct key_value values[FORMAT_MAX_KEYS];
    size_t count;
};

// Returns the key's value, which starts zeroed.
static struct key_value *value_of(struct keys *keys, const char *key) {
    size_t i = 0;
    while (i < keys->count && strcmp(keys->values[i].key, key) != 0)
        i++;
    if (i == keys->count)
        keys->values[keys->count++] = (struct key_value){.key = key};
    return &keys->values[i];
}

static void set_text(struct keys *keys, char letter) {
    static const struct {
        char letter;
        const char *key, *text;
    } texts[] = {
        {',', "delimiter", ","},
        {';', "delimiter", ";"},
        {'\t', "delimiter", "\t"},
        {' ', "delimiter", " "},
        {'|', "delimiter", "|"},
        {'E', "empty_rows", "missing"},
        {'e', "empty_rows", "skip"},
        {'P', "decimal", "."},
        {'p', "decimal", ","},
        {'D', "date_order", "dmy"},
        {'d', "date_order", "mdy"},
        {'U', "encoding", "UTF-8"},
        {'J', "encoding", "ISO-2022-JP"},
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (texts[i].letter == letter)
            value_of(keys, texts[i].key)->text = texts[i].text;
}

static void set_key(struct keys *keys, char letter) {
    static const char type_letters[] = "?0123456789Zz"; // in the order of enum dtype
    const char *type = memchr(type_letters, letter, sizeof type_letters - 1);
    int lower = tolower((unsigned char)letter);
    if (type) {
        value_of(keys, "dtype")->dtype = (enum dtype)(type - type_letters);
    } else if (lower == 'h') {
        value_of(keys, "header")->flag = letter == 'H';
    } else if (letter == 'S' || letter == 'F') {
        value_of(keys, letter == 'S' ? "skip_rows" : "skip_footer")->count++;
    } else if (lower == 'n' || lower == 'i') {
        struct key_value *columns = value_of(keys, "columns");
        columns->choices = lower == 'n' ? by_name : by_index;
        columns->is_list = letter != lower;
        columns->length = columns->is_list ? MOST_COLUMNS : 1;
    } else if (letter == 'M') {
        struct key_value *spellings = value_of(keys, "missing");
        spellings->texts = missing;
        spellings->length = COUNT_OF(missing);
    } else {
        set_text(keys, letter);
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

// Reads the file again as Windows saves "Unicode text": UTF-16 with a byte-order mark, and CR LF.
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

// Returns the size to which the file is to grow, or 0. An input must start with a whole word to ask
// for that, so that few inputs are this slow.
static size_t wanted_size(const char *data, size_t size) {
    if (size > 4 && memcmp(data, "rows", 4) == 0)
        return LONG_FILE_BYTES;
    return size > 4 && memcmp(data, "vast", 4) == 0 ? VAST_FILE_BYTES : 0;
}

static void run(const char *data, size_t size) {
    struct keys keys = {0};
    size_t at = 0;
    for (; at < size && data[at] != '\n'; at++)
        set_key(&keys, data[at]);
    struct source_options options = {
        .format = &csv_format, .values = keys.values, .value_count = keys.count};
    at += at < size;
    struct text file = {0};
    text_append(&file, data + at, size - at);
    size_t wanted = wanted_size(data, size);
    lengthen(&file, data + at, size - at, wanted);
    struct reading reading = read_text(&file, &options);
    bool names_encoding = memchr(data, 'U', at) || memchr(data, 'J', at);
    if (reading.elements && !wanted && !names_encoding && is_plain(&file))
        check_saved_again(&file, &options, &reading);
    free(reading.elements);
    text_free(&file);
}

const struct fuzz_target text_target = {.name = "text", .run = run};
