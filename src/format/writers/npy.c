// This file writes NumPy's .npy, byte for byte as numpy.save does. Version 1.0 of the format
// suffices for every shape within our limits.
#include <inttypes.h>
#include <string.h>

#include "base/file.h"
#include "format/writer.h"

enum {
    PREFIX_BYTES = 10, // the magic string, the version and the header's length
    HEADER_ALIGNMENT = 64,
    GROWTH_DIGITS = 21, // NumPy leaves room for the first length to have this many digits
};

static enum status npy_check(const struct written_array arrays[], size_t index,
                             struct error *error) {
    if (arrays[index].dtype == DTYPE_BFLOAT16)
        return fail(
            error, STATUS_INVALID,
            "a .npy file cannot hold bfloat16, which NumPy lacks; write .safetensors or .bin");
    return STATUS_OK;
}

static enum status npy_lay_out(struct written_file *file, struct error *error) {
    struct written_array *array = &file->arrays[0];
    struct label dict =
        label_format("{'descr': '%s', 'fortran_order': False, 'shape': %s, }",
                     dtype_code(array->dtype, false).text, shape_format(&array->shape).text);
    int length = (int)strlen(dict.text) + 1;
    if (array->shape.rank > 0)
        length +=
            GROWTH_DIGITS - (int)strlen(label_format("%" PRId64, array->shape.lengths[0]).text);
    length += HEADER_ALIGNMENT - (PREFIX_BYTES + length) % HEADER_ALIGNMENT;
    struct text header = {0};
    text_format(&header, "\223NUMPY%c%c%c%c%-*s\n", 1, 0, length & 0xff, length >> 8, length - 1,
                dict.text);
    array->offset = (int64_t)header.length;
    enum status status = header.failed ? fail_memory(error)
                                       : file_write_at(file->descriptor, file->path, header.data,
                                                       header.length, 0, error);
    text_free(&header);
    return status;
}

const struct writer npy_writer = {
    .name = "npy",
    .extensions = {".npy"},
    .check = npy_check,
    .lay_out = npy_lay_out,
};
