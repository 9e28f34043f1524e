// The input is a safetensors file or, if it starts with '{', a line of header and then the
// elements. The second form gets its length written for it, so that a mutation may change that.
#include <stdlib.h>
#include <string.h>

#include "tests/fuzz/fuzz.h"

enum {
    LENGTH_BYTES = 8
};

static const char path[] = "input.safetensors";

static size_t data_start(const struct text *file) {
    size_t length = 0;
    for (int i = LENGTH_BYTES - 1; i >= 0; i--)
        length = length << 8 | (unsigned char)file->data[i];
    return LENGTH_BYTES + length;
}

// Marks the tensor's bytes in `owned`.
static void check_tensor(const struct listed_array *array, const struct text *file, char *owned) {
    struct source source;
    struct error error = {0};
    struct key_value key = {.key = "key", .text = array->key};
    struct source_options options = {
        .format = &safetensors_format, .values = &key, .value_count = 1};
    enum status status = source_open(&source, path, &options, &error);
    if (array->why_unreadable) {
        require_refusal_at_byte(status, &error, path, file->length);
        return;
    }
    require_success(status, &error);
    require(source.dtype == array->dtype && shape_equal(&source.shape, &array->shape),
            "a tensor opens as it is listed");
    size_t bytes = 0, offset = (size_t)source.data_offset;
    char *elements = read_whole_and_in_pieces(&source, &bytes);
    require(offset >= data_start(file) && offset + bytes <= file->length &&
                memcmp(elements, file->data + offset, bytes) == 0,
            "a tensor's elements are bytes that follow the header");
    require(!memchr(owned + offset, true, bytes), "no two tensors overlap");
    memset(owned + offset, true, bytes);
    free(elements);
    source_close(&source);
}

static void check_tensors(const struct array_listing *listing, const struct text *file) {
    char *owned = allocate(file->length);
    bool all_read = true;
    for (size_t i = 0; i < listing->count; i++) {
        check_tensor(&listing->arrays[i], file, owned);
        all_read &= !listing->arrays[i].why_unreadable;
    }
    size_t start = data_start(file);
    require(!all_read || !memchr(owned + start, false, file->length - start),
            "every byte after the header belongs to a tensor");
    free(owned);
}

static void run(const char *data, size_t size) {
    struct text file = {0};
    const char *newline = memchr(data, '\n', size);
    if (newline && data[0] == '{') {
        size_t length = (size_t)(newline + 1 - data);
        text_append(&file, (const char[LENGTH_BYTES]){(char)length, (char)(length >> 8)},
                    LENGTH_BYTES);
    }
    text_append(&file, data, size);
    write_file(path, file.data, file.length);

    struct array_listing listing = {0};
    struct error error = {0};
    struct source_options options = {.format = &safetensors_format};
    const struct format *format = NULL;
    enum status status = source_list(-1, path, &options, &format, &listing, &error);
    if (status == STATUS_OK)
        check_tensors(&listing, &file);
    else
        require_refusal_at_byte(status, &error, path, file.length);
    arena_free(&listing.arena);
    text_free(&file);
}

const struct fuzz_target safetensors_target = {.name = "safetensors", .run = run};
