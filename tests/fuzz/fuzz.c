#include "tests/fuzz/fuzz.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"

const struct fuzz_target *const fuzz_targets[] = {
    &expression_target, &job_target, &npy_target, &safetensors_target, &text_target, NULL,
};

void require(bool holds, const char *promise, ...) {
    if (holds)
        return;
    va_list arguments;
    va_start(arguments, promise);
    fputs("broken promise: ", stderr);
    vfprintf(stderr, promise, arguments);
    fputs("\n", stderr);
    va_end(arguments);
    abort();
}

void require_success(enum status status, const struct error *error) {
    require(status == STATUS_OK && error->status == STATUS_OK, "success, not '%s'", error->message);
}

// Moves past `words` and the number after them, and returns that; or -1.
static int64_t take_number(const char **at, const char *words) {
    size_t length = strlen(words);
    if (strncmp(*at, words, length) != 0)
        return -1;
    char *end = NULL;
    int64_t number = strtoll(*at + length, &end, 10);
    bool found = end > *at + length;
    *at = end;
    return found ? number : -1;
}

// Returns what follows the file's name.
static const char *require_refusal(enum status status, const struct error *error,
                                   const char *file) {
    require(status == STATUS_INVALID && error->status == status,
            "bad input has status 2, not %d: '%s'", status, error->message);
    require(strncmp(error->message, file, strlen(file)) == 0,
            "a refusal starts with its file: '%s'", error->message);
    return error->message + strlen(file);
}

static bool is_cause(const char *text) {
    return strncmp(text, ": ", 2) == 0 && text[2];
}

void require_refusal_at_line(enum status status, const struct error *error, const char *file) {
    const char *at = require_refusal(status, error, file);
    int64_t line = take_number(&at, ":"), column = take_number(&at, ":");
    require(line > 0 && column > 0 && is_cause(at),
            "a refusal has a line, a column and a cause: '%s'", error->message);
}

void require_refusal_at_byte(enum status status, const struct error *error, const char *file,
                             size_t size) {
    const char *at = require_refusal(status, error, file);
    int64_t byte = take_number(&at, ", byte ");
    require(byte >= 0 && byte <= (int64_t)size && is_cause(at),
            "a refusal has a byte of the file and a cause: '%s'", error->message);
}

void *allocate(size_t size) {
    void *memory = calloc(size ? size : 1, 1);
    if (!memory)
        abort();
    return memory;
}

char *terminated(const char *data, size_t size) {
    return memcpy(allocate(size + 1), data, size);
}

void write_file(const char *path, const void *data, size_t size) {
    struct error error = {0};
    // O_TRUNC would make some file systems write each version out to the disk.
    int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    require(descriptor >= 0 && ftruncate(descriptor, (off_t)size) == 0, "%s can be written", path);
    require_success(file_write_at(descriptor, path, data, size, 0, &error), &error);
    close(descriptor);
}

// Into memory of just that size, so that the address sanitizer sees any write past it.
static char *read_range(const struct source *source, int64_t first, int64_t count) {
    struct error error = {0};
    char *elements = allocate((size_t)count * dtypes[source->dtype].size);
    require_success(source_read(source, first, count, elements, &error), &error);
    return elements;
}

char *read_whole_and_in_pieces(const struct source *source, size_t *bytes) {
    require(shape_within_limits(&source->shape), "an array's shape is within the limits");
    int64_t elements = shape_elements(&source->shape);
    require(elements <= 2 * source->opened.st_size, "an array is no larger than its file allows");
    size_t size = dtypes[source->dtype].size;
    char *whole = read_range(source, 0, elements);
    // Backwards, and growing, so that pieces start and end at every kind of place in a row.
    for (int64_t end = elements, wanted = 1; end > 0; end -= wanted, wanted += wanted / 2 + 1) {
        int64_t first = max_int64(end - wanted, 0);
        char *piece = read_range(source, first, end - first);
        require(memcmp(piece, whole + (size_t)first * size, (size_t)(end - first) * size) == 0,
                "elements %" PRId64 " to %" PRId64 " read alone as in the whole", first, end - 1);
        free(piece);
    }
    *bytes = (size_t)elements * size;
    return whole;
}
