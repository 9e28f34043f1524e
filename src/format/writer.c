#include "format/writer.h"

#include <strings.h>

#include "base/path.h"

static const struct writer *const writers[] = {
    &npy_writer, &raw_writer, &csv_writer, &safetensors_writer, &hdf5_writer,
};

const struct writer_key writer_array_key = {
    .name = "key", .purpose = "names an array in", .plural = "keys"};
const struct writer_key writer_columns_key = {
    .name = "columns", .purpose = "makes a table in", .plural = "columns"};

bool writer_takes_key(const struct writer *writer, const struct writer_key *key) {
    for (const struct writer_key *const *own = writer->keys; *own; own++)
        if (*own == key)
            return true;
    return false;
}

enum status writer_check_key(const struct writer *writer, const struct writer_key *key,
                             struct error *error) {
    if (writer_takes_key(writer, key))
        return STATUS_OK;
    struct label others = {""};
    for (size_t i = 0; i < COUNT_OF(writers); i++)
        if (writer_takes_key(writers[i], key))
            others = label_format("%s%s%s", others.text, others.text[0] ? " or " : "",
                                  writers[i]->extensions[0]);
    return fail(error, STATUS_INVALID, "'%s' %s a %s file; %s has no %s", key->name, key->purpose,
                others.text, writer->name, key->plural);
}

int64_t writer_array_bytes(const struct written_array *array) {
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
