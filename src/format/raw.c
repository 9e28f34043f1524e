// This file reads raw binary, in which nothing describes the elements: the job gives their type,
// shape and offset.
#include <inttypes.h>

#include "format/format.h"

static const struct format_key keys[] = {
    {.name = "dtype", .type = KEY_TYPE_DTYPE},
    {.name = "shape", .type = KEY_TYPE_SHAPE},
    {.name = "offset", .type = KEY_TYPE_COUNT},
    {0},
};

// Replaces a length of -1, if the shape has one, with the length at which the array fills `bytes`.
static enum status fill_open_axis(struct source *source, int64_t bytes, struct error *error) {
    struct shape *shape = &source->shape;
    int axis = 0;
    while (axis < shape->rank && shape->lengths[axis] != -1)
        axis++;
    if (axis == shape->rank)
        return STATUS_OK;
    struct label wanted = shape_format(shape);
    shape->lengths[axis] = 1;
    int64_t step = shape_elements(shape) * (int64_t)dtypes[source->dtype].size;
    if (step == 0)
        return fail(error, STATUS_INVALID, "the shape %s has a 0, so its -1 could be any length",
                    wanted.text);
    if (source->opened.st_size == 0)
        return source_fail_at(source, 0, error, "the file is empty");
    if (bytes % step != 0)
        return source_fail_at(source, source->opened.st_size - bytes % step, error,
                              "the file is truncated, or 'dtype', 'shape' or 'offset' is wrong: %s "
                              "of shape %s takes a multiple of %" PRId64 " bytes, but %" PRId64
                              " follow the offset",
                              dtypes[source->dtype].name, wanted.text, step, bytes);
    shape->lengths[axis] = bytes / step;
    if (!shape_within_limits(shape))
        return source_fail_at(source, 0, error, "the file passes the limit of 2^48 elements");
    return STATUS_OK;
}

static enum status raw_open(struct source *source, struct error *error) {
    const struct key_value *dtype = source_option(source, "dtype");
    const struct key_value *shape = source_option(source, "shape");
    const struct key_value *offset = source_option(source, "offset");
    if (!dtype)
        return fail(error, STATUS_INVALID,
                    "%s is raw binary, which does not tell its type: give 'dtype', such as int16 "
                    "or \">i2\"",
                    source->path);
    source->data_offset = offset ? offset->count : 0;
    int64_t bytes = source->opened.st_size - source->data_offset;
    if (bytes < 0)
        return source_fail_at(source, source->opened.st_size, error,
                              "the file ends before the offset %" PRId64, source->data_offset);
    source->dtype = dtype->dtype;
    source->swapped = dtype->swapped;
    source->shape = shape ? shape->shape : (struct shape){1, {-1}};
    source->contiguous = true;
    TRY(fill_open_axis(source, bytes, error));
    // The size is the only evidence that type and shape are right, so it must match exactly.
    int64_t needed = shape_elements(&source->shape) * (int64_t)dtypes[source->dtype].size;
    if (needed == bytes)
        return STATUS_OK;
    return source_fail_at(source, source->data_offset + min_int64(needed, bytes), error,
                          "the file is %s than 'dtype' and 'shape' say: %s of shape %s takes "
                          "%" PRId64 " bytes, but %" PRId64 " follow the offset%s",
                          bytes < needed ? "shorter" : "longer", dtypes[source->dtype].name,
                          shape_format(&source->shape).text, needed, bytes,
                          bytes < needed ? "" : "; to read a part, use the length -1 and a slice");
}

static enum status raw_list(const struct source *source, struct array_listing *listing,
                            struct error *error) {
    struct listed_array bytes = {.dtype = DTYPE_UINT8, .shape = {1, {source->opened.st_size}}};
    return listing_add(listing, bytes, error);
}

const struct format raw_format = {
    .name = "raw",
    .extensions = {".bin", ".raw"},
    .keys = keys,
    .list = raw_list,
    .open = raw_open,
};
