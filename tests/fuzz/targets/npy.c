// The input is a .npy file or, if it starts with '{', a line of header and then the elements. The
// second form gets its length written for it, so that a mutation may change that.
#include <stdlib.h>
#include <string.h>

#include "tests/fuzz/fuzz.h"

static const char path[] = "input.npy";

static int64_t fortran_index(const struct shape *shape, int64_t index) {
    int64_t stored = 0;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        stored = stored * shape->lengths[axis] + index % shape->lengths[axis];
        index /= shape->lengths[axis];
    }
    return stored;
}

static void check_elements(const struct source *source, const char *file, size_t size) {
    enum {
        VERSION_AT = 6
    };
    size_t bytes = 0, each = dtypes[source->dtype].size;
    char *elements = read_whole_and_in_pieces(source, &bytes);
    size_t header_at = file[VERSION_AT] == 1 ? 10 : 12;
    require(header_at + bytes < size, "the elements follow the header");
    const char *stored = file + size - bytes;
    bool fortran = memmem(file + header_at, size - bytes - header_at, "True", 4);
    for (size_t i = 0; i < bytes / each; i++) {
        size_t from = fortran ? (size_t)fortran_index(&source->shape, (int64_t)i) : i;
        require(memcmp(elements + i * each, stored + from * each, each) == 0,
                "element %zu is the file's", i);
    }
    free(elements);
}

static void run(const char *data, size_t size) {
    struct text file = {0};
    const char *newline = memchr(data, '\n', size);
    if (newline && data[0] == '{') {
        size_t length = (size_t)(newline + 1 - data);
        text_append(&file, "\223NUMPY\1\0", 8);
        text_append(&file, (const char[]){(char)length, (char)(length >> 8)}, 2);
    }
    text_append(&file, data, size);
    write_file(path, file.data, file.length);

    struct source source;
    struct error error = {0};
    struct source_options options = {.format = &npy_format};
    enum status status = source_open(&source, path, &options, &error);
    if (status == STATUS_OK) {
        check_elements(&source, file.data, file.length);
        source_close(&source);
    } else {
        require_refusal_at_byte(status, &error, path, file.length);
    }
    text_free(&file);
}

const struct fuzz_target npy_target = {.name = "npy", .run = run};
