// This file writes safetensors: the length of a JSON header, the header, and the arrays with no gap
// between them.
#include <inttypes.h>
#include <string.h>

#include "base/file.h"
#include "format/safetensors.h"
#include "format/writer.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "elements are written as they are");

enum {
    LENGTH_BYTES = 8,
    WIDEST_ELEMENT = 8,
};

static enum status safetensors_check(const struct written_array arrays[], size_t index,
                                     struct error *error) {
    if (!safetensors_types[arrays[index].dtype])
        return fail(error, STATUS_INVALID,
                    "a .safetensors file cannot hold %s; use 'dtype: complex64', or write .npy",
                    dtypes[arrays[index].dtype].name);
    if (strcmp(arrays[index].key, "__metadata__") == 0)
        return fail(error, STATUS_INVALID,
                    "safetensors keeps the key '__metadata__' for itself; choose another 'key'");
    return STATUS_OK;
}

// Gives each array its offset. Wider types come first, so that every array is aligned, which
// readers that map the file need.
static void place_arrays(struct written_file *file) {
    int64_t offset = 0;
    for (size_t size = WIDEST_ELEMENT; size > 0; size /= 2) {
        for (size_t i = 0; i < file->array_count; i++) {
            struct written_array *array = &file->arrays[i];
            if (dtypes[array->dtype].size != size)
                continue;
            array->offset = offset;
            offset += writer_array_bytes(array);
        }
    }
}

static void append_entry(struct text *header, const struct written_array *array) {
    text_format(header, "\"");
    for (const char *at = array->key; *at; at++)
        text_format(header, "%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
    text_format(header, "\":{\"dtype\":\"%s\",\"shape\":[", safetensors_types[array->dtype]);
    for (int axis = 0; axis < array->shape.rank; axis++)
        text_format(header, "%s%" PRId64, axis ? "," : "", array->shape.lengths[axis]);
    text_format(header, "],\"data_offsets\":[%" PRId64 ",%" PRId64 "]}", array->offset,
                array->offset + writer_array_bytes(array));
}

static enum status write_header(const struct written_file *file, const struct text *header,
                                struct error *error) {
    if (header->failed)
        return fail_memory(error);
    uint64_t length = header->length;
    TRY(file_write_at(file->descriptor, file->path, &length, LENGTH_BYTES, 0, error));
    return file_write_at(file->descriptor, file->path, header->data, length, LENGTH_BYTES, error);
}

static enum status safetensors_lay_out(struct written_file *file, struct error *error) {
    place_arrays(file);
    struct text header = {0};
    for (size_t i = 0; i < file->array_count; i++) {
        text_format(&header, "%s", i ? "," : "{");
        append_entry(&header, &file->arrays[i]);
    }
    text_format(&header, "%-*s", WIDEST_ELEMENT - (int)(header.length % WIDEST_ELEMENT), "}");
    for (size_t i = 0; i < file->array_count; i++)
        file->arrays[i].offset += LENGTH_BYTES + (int64_t)header.length;
    enum status status = write_header(file, &header, error);
    text_free(&header);
    return status;
}

const struct writer safetensors_writer = {
    .name = "safetensors",
    .extensions = {".safetensors"},
    .keys = {&writer_array_key},
    .check = safetensors_check,
    .lay_out = safetensors_lay_out,
};
