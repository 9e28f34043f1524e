#include "format/writer.h"

#include <strings.h>

#include "base/path.h"

static const struct writer *const writers[] = {
    &npy_writer, &raw_writer, &csv_writer, &safetensors_writer, &hdf5_writer,
};

int64_t written_bytes(const struct written_array *array) {
    return shape_elements(&array->shape) * (int64_t)dtypes[array->dtype].size;
}

enum status writer_for_path(const char *path, const struct writer **writer, struct error *error) {
    struct label known = {""};
    for (size_t i = 0; i < COUNT_OF(writers); i++) {
        *writer = writers[i];
        for (const char *const *extension = writers[i]->extensions; *extension; extension++) {
            if (strcasecmp(*extension, path_extension(path)) == 0)
                return STATUS_OK;
            known = label_format("%s%s%s", known.text, known.text[0] ? ", " : "", *extension);
        }
    }
    return fail(error, STATUS_INVALID,
                "cannot tell in which format to write %s: end its name in one of %s", path,
                known.text);
}
