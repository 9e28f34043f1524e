// This file reads safetensors, which holds the length of a header, the header as JSON, and the
// tensors' little-endian elements with no gap between them.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/file.h"
#include "format/json_reader.h"
#include "format/safetensors.h"

enum {
    LENGTH_BYTES = 8,
    LONGEST_HEADER = 100000000, // the format's own limit
};

const char *const safetensors_types[DTYPE_COUNT] = {
    [DTYPE_BOOL] = "BOOL",   [DTYPE_INT8] = "I8",       [DTYPE_INT16] = "I16",
    [DTYPE_INT32] = "I32",   [DTYPE_INT64] = "I64",     [DTYPE_UINT8] = "U8",
    [DTYPE_UINT16] = "U16",  [DTYPE_UINT32] = "U32",    [DTYPE_UINT64] = "U64",
    [DTYPE_FLOAT32] = "F32", [DTYPE_FLOAT64] = "F64",   [DTYPE_COMPLEX64] = "C64",
    [DTYPE_FLOAT16] = "F16", [DTYPE_BFLOAT16] = "BF16",
};

struct tensor {
    struct listed_array array;
    int64_t place;      // the byte at which the header describes it
    int64_t begin, end; // where its elements lie, in bytes after the header
    unsigned fields;    // a bit for each entry of `fields` that has been read
};

struct header {
    struct arena arena;
    struct tensor *tensors;
    size_t count;
    int64_t data_start;
};

static bool as_count(struct json_object *list, size_t index, int64_t *count) {
    struct json_object *number = json_object_array_get_idx(list, index);
    *count = json_object_get_int64(number);
    return json_object_is_type(number, json_type_int) && *count >= 0;
}

// Each `take` function stores one field of a tensor, and returns whether its value has the right
// form.
static bool take_dtype(struct tensor *tensor, struct json_object *value) {
    if (!json_object_is_type(value, json_type_string))
        return false;
    const char *name = json_object_get_string(value);
    for (enum dtype dtype = DTYPE_BOOL; dtype < DTYPE_COUNT; dtype++) {
        if (safetensors_types[dtype] && strcmp(name, safetensors_types[dtype]) == 0) {
            tensor->array.dtype = dtype;
            tensor->array.swapped =
                __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__ && dtypes[dtype].size > 1;
            return true;
        }
    }
    tensor->array.why_unreadable =
        name[0] == 'F' ? "its dtype is not supported: floats are read as F16, BF16, F32 or F64"
                       : "its dtype is unknown";
    return true;
}

static bool take_shape(struct tensor *tensor, struct json_object *value) {
    if (!json_object_is_type(value, json_type_array))
        return false;
    struct shape *shape = &tensor->array.shape;
    for (size_t axis = 0; axis < json_object_array_length(value); axis++) {
        int64_t length = 0;
        if (!as_count(value, axis, &length))
            return false;
        if (axis < MAX_DIMENSIONS)
            shape->lengths[shape->rank++] = min_int64(length, MAX_ELEMENTS + 1);
        else
            tensor->array.why_unreadable = "it passes the limit of 8 dimensions";
    }
    if (!shape_within_limits(shape))
        tensor->array.why_unreadable = "its shape passes the limit of 2^48 elements";
    return true;
}

static bool take_offsets(struct tensor *tensor, struct json_object *value) {
    return json_object_is_type(value, json_type_array) && json_object_array_length(value) == 2 &&
           as_count(value, 0, &tensor->begin) && as_count(value, 1, &tensor->end) &&
           tensor->begin <= tensor->end;
}

static const struct field {
    const char *key, *form;
    bool (*take)(struct tensor *tensor, struct json_object *value);
} fields[] = {
    {"dtype", "a string", take_dtype},
    {"shape", "a list of lengths, 0 or more", take_shape},
    {"data_offsets", "two ascending offsets, 0 or more", take_offsets},
};

// Reads one field of a tensor. Unknown fields are skipped, as the format's own library skips them.
static enum status read_field(struct json_reader *reader, const char *key, void *context) {
    struct tensor *tensor = context;
    int64_t place = reader->at;
    struct json_object *value = NULL;
    TRY(json_reader_value(reader, &value));
    enum status status = STATUS_OK;
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (strcmp(key, fields[i].key) != 0)
            continue;
        if (tensor->fields & 1U << i || !fields[i].take(tensor, value))
            status = source_fail_at(reader->source, place, reader->error,
                                    "the tensor '%s' must have '%s' once, as %s", tensor->array.key,
                                    key, fields[i].form);
        tensor->fields |= 1U << i;
    }
    json_object_put(value);
    return status;
}

static enum status skip_member(struct json_reader *reader, const char *key, void *context) {
    (void)key;
    (void)context;
    struct json_object *value = NULL;
    TRY(json_reader_value(reader, &value));
    json_object_put(value);
    return STATUS_OK;
}

static enum status check_tensor(const struct source *source, const struct tensor *tensor,
                                struct error *error) {
    const struct listed_array *array = &tensor->array;
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (!(tensor->fields & 1U << i))
            return source_fail_at(source, tensor->place, error, "the tensor '%s' lacks '%s'",
                                  array->key, fields[i].key);
    if (array->why_unreadable)
        return STATUS_OK;
    int64_t needed = shape_elements(&array->shape) * (int64_t)dtypes[array->dtype].size;
    if (needed == tensor->end - tensor->begin)
        return STATUS_OK;
    return source_fail_at(source, tensor->place, error,
                          "the tensor '%s', %s of shape %s, takes %" PRId64
                          " bytes, but its offsets span %" PRId64,
                          array->key, dtypes[array->dtype].name, shape_format(&array->shape).text,
                          needed, tensor->end - tensor->begin);
}

static enum status read_tensor(struct json_reader *reader, const char *key, void *context) {
    struct header *header = context;
    if (strcmp(key, "__metadata__") == 0)
        return json_reader_peek(reader) == '{' ? json_reader_object(reader, skip_member, NULL)
                                               : skip_member(reader, key, NULL);
    struct tensor tensor = {.array.key = arena_copy_text(&header->arena, key, strlen(key)),
                            .place = reader->at};
    if (!tensor.array.key || !ARRAY_GROW(&header->arena, header->tensors, header->count))
        return fail_memory(reader->error);
    TRY(json_reader_object(reader, read_field, &tensor));
    header->tensors[header->count++] = tensor;
    return check_tensor(reader->source, &tensor, reader->error);
}

static int compare_offsets(const void *left, const void *right) {
    const struct tensor *a = left, *b = right;
    if (a->begin != b->begin)
        return a->begin < b->begin ? -1 : 1;
    return (a->end > b->end) - (a->end < b->end);
}

static int compare_keys(const void *left, const void *right) {
    const struct tensor *a = left, *b = right;
    return text_compare_naturally(a->array.key, b->array.key);
}

static void sort_tensors(struct header *header, int (*compare)(const void *, const void *)) {
    if (header->count > 1)
        qsort(header->tensors, header->count, sizeof *header->tensors, compare);
}

// Checks that every byte after the header belongs to exactly one tensor.
static enum status check_layout(const struct source *source, struct header *header,
                                struct error *error) {
    sort_tensors(header, compare_offsets);
    int64_t covered = 0, held = source->opened.st_size - header->data_start;
    for (size_t i = 0; i < header->count; i++) {
        const struct tensor *tensor = &header->tensors[i];
        if (tensor->end > held)
            return source_fail_at(source, source->opened.st_size, error,
                                  "the file is truncated: the tensor '%s' ends %" PRId64
                                  " bytes after the header, but %" PRId64 " follow it",
                                  tensor->array.key, tensor->end, held);
        if (tensor->begin < covered)
            return source_fail_at(source, tensor->place, error, "the tensors '%s' and '%s' overlap",
                                  tensor[-1].array.key, tensor->array.key);
        if (tensor->begin > covered)
            return source_fail_at(source, tensor->place, error,
                                  "the offsets leave a gap before the tensor '%s'",
                                  tensor->array.key);
        covered = tensor->end;
    }
    if (covered < held)
        return source_fail_at(source, header->data_start + covered, error,
                              "the file is longer than its header says");
    return STATUS_OK;
}

static enum status check_keys(const struct source *source, struct header *header,
                              struct error *error) {
    sort_tensors(header, compare_keys);
    for (size_t i = 1; i < header->count; i++) {
        const struct tensor *tensor = &header->tensors[i];
        if (strcmp(tensor[-1].array.key, tensor->array.key) == 0)
            return source_fail_at(source, max_int64(tensor[-1].place, tensor->place), error,
                                  "two tensors are named '%s'", tensor->array.key);
    }
    return STATUS_OK;
}

static uint64_t header_length(const unsigned char *start) {
    uint64_t length = 0;
    for (int i = 0; i < LENGTH_BYTES; i++)
        length |= (uint64_t)start[i] << (8 * i);
    return length;
}

static enum status find_data(const struct source *source, int64_t *data_start,
                             struct error *error) {
    int64_t size = source->opened.st_size;
    if (size < LENGTH_BYTES)
        return source_fail_at(source, size, error, "the file is %s", size ? "truncated" : "empty");
    unsigned char start[LENGTH_BYTES];
    TRY(file_read_at(source->descriptor, source->path, start, sizeof start, 0, error));
    uint64_t length = header_length(start);
    if (length > LONGEST_HEADER)
        return source_fail_at(source, 0, error,
                              "not a safetensors file: its header would take %" PRIu64 " bytes",
                              length);
    *data_start = LENGTH_BYTES + (int64_t)length;
    if (*data_start > size)
        return source_fail_at(source, size, error, "the file is truncated inside its header");
    return STATUS_OK;
}

// Reads and checks the header. The tensors end up in the natural order of their names.
static enum status read_header(const struct source *source, struct header *header,
                               struct error *error) {
    TRY(find_data(source, &header->data_start, error));
    struct json_reader reader;
    enum status status = json_reader_open(&reader, source, LENGTH_BYTES, header->data_start, error);
    if (status == STATUS_OK)
        status = json_reader_object(&reader, read_tensor, header);
    if (status == STATUS_OK && (json_reader_peek(&reader) >= 0 || reader.at < reader.end))
        status = source_fail_at(source, reader.at, error, "the header goes on after its JSON");
    json_reader_close(&reader);
    TRY(status);
    TRY(check_layout(source, header, error));
    return check_keys(source, header, error);
}

static enum status safetensors_list(const struct source *source, struct array_listing *listing,
                                    struct error *error) {
    struct header header = {0};
    enum status status = read_header(source, &header, error);
    for (size_t i = 0; i < header.count && status == STATUS_OK; i++)
        status = listing_add(listing, header.tensors[i].array, error);
    arena_free(&header.arena);
    return status;
}

static enum status select_tensor(struct source *source, const struct header *header,
                                 struct error *error) {
    for (size_t i = 0; i < header->count; i++) {
        const struct tensor *tensor = &header->tensors[i];
        if (strcmp(tensor->array.key, source->key) != 0)
            continue;
        if (tensor->array.why_unreadable)
            return source_fail_at(source, tensor->place, error, "cannot read the tensor '%s': %s",
                                  source->key, tensor->array.why_unreadable);
        source->dtype = tensor->array.dtype;
        source->swapped = tensor->array.swapped;
        source->shape = tensor->array.shape;
        source->contiguous = true;
        source->data_offset = header->data_start + tensor->begin;
        return STATUS_OK;
    }
    return source_fail_missing_key(source, error);
}

static enum status safetensors_open(struct source *source, struct error *error) {
    struct header header = {0};
    enum status status = read_header(source, &header, error);
    if (status == STATUS_OK)
        status = select_tensor(source, &header, error);
    arena_free(&header.arena);
    return status;
}

// The format has no signature, but a length that fits the file, followed by `{"`, is nearly as
// good.
static bool safetensors_recognises(const struct source *source, const unsigned char *start,
                                   size_t size) {
    return size >= LENGTH_BYTES + 2 && memcmp(start + LENGTH_BYTES, "{\"", 2) == 0 &&
           header_length(start) >= 2 &&
           header_length(start) <= (uint64_t)source->opened.st_size - LENGTH_BYTES;
}

const struct format safetensors_format = {
    .name = "safetensors",
    .extensions = {".safetensors"},
    .keys = format_container_keys,
    .recognises = safetensors_recognises,
    .list = safetensors_list,
    .open = safetensors_open,
};
