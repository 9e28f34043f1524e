#include "report/record_reader.h"

#include <string.h>

#include "base/file.h"
#include "base/strict_json.h"

#define MAX_AMOUNT 1e18

static const char *const type_names[] = {
    [json_type_boolean] = "true or false", [json_type_double] = "a number",
    [json_type_int] = "an integer",        [json_type_object] = "an object",
    [json_type_array] = "a list",          [json_type_string] = "text",
};

static enum status parse_source(struct record_reader *reader, struct error *error) {
    struct json_tokener *tokener = reader->source.failed ? NULL : json_tokener_new();
    if (!tokener) {
        reader->out_of_memory = true;
        return fail_memory(error);
    }
    json_tokener_set_flags(tokener, strict_json_flag());
    struct record_syntax_error *syntax = &reader->syntax;
    reader->root =
        json_tokener_parse_ex(tokener, text_string(&reader->source), (int)reader->source.length);
    syntax->offset = json_tokener_get_parse_end(tokener);
    syntax->ends_early = json_tokener_get_error(tokener) == json_tokener_continue;
    // A zero byte tells json-c that no more text will come.
    if (syntax->ends_early)
        reader->root = json_tokener_parse_ex(tokener, "", 1);
    if (json_tokener_get_error(tokener) != json_tokener_success)
        syntax->cause = json_tokener_error_desc(json_tokener_get_error(tokener));
    json_tokener_free(tokener);
    return STATUS_OK;
}

enum status record_load(struct record_reader *reader, const char *path, size_t max_bytes,
                        struct error *error) {
    enum status status = file_load(path, max_bytes, &reader->source, error);
    reader->out_of_memory |= reader->source.failed;
    return status == STATUS_OK ? parse_source(reader, error) : status;
}

enum status record_parse(struct record_reader *reader, const struct text *source,
                         struct error *error) {
    text_append(&reader->source, text_string(source), source->length);
    return parse_source(reader, error);
}

void record_close(struct record_reader *reader) {
    json_object_put(reader->root);
    reader->root = NULL;
    text_free(&reader->source);
}

struct json_object *record_member(struct json_object *object, const char *key,
                                  enum json_type type) {
    struct json_object *member = json_object_object_get(object, key);
    return json_object_is_type(member, type) ? member : NULL;
}

const char *record_text(struct json_object *object, const char *key) {
    return json_object_get_string(record_member(object, key, json_type_string));
}

bool record_has_status(const struct record_reader *reader, enum status status) {
    const char *recorded = record_text(reader->root, "status");
    return recorded && strcmp(recorded, status_name(status)) == 0;
}

bool record_element(struct json_object *value, enum dtype *dtype, union element *element) {
    enum json_type type = json_object_get_type(value);
    if (type == json_type_boolean) {
        *dtype = DTYPE_BOOL;
        element->u8 = json_object_get_boolean(value) != 0;
    } else if (type == json_type_int && json_object_get_uint64(value) > INT64_MAX) {
        *dtype = DTYPE_UINT64;
        element->u64 = json_object_get_uint64(value);
    } else if (type == json_type_int) {
        *dtype = DTYPE_INT64;
        element->i64 = json_object_get_int64(value);
    } else if (type == json_type_double) {
        *dtype = DTYPE_FLOAT64;
        element->f64 = json_object_get_double(value);
    } else {
        return false;
    }
    return true;
}

struct json_object *record_take_field(struct record_reader *reader, struct json_object *object,
                                      const char *key, enum json_type type) {
    struct json_object *value = json_object_object_get(object, key);
    enum json_type found = json_object_get_type(value);
    if (!value || found == type || (type == json_type_double && found == json_type_int))
        return value;
    fail(&reader->damage, STATUS_INVALID, "'%s' in run.json is not %s", key, type_names[type]);
    return NULL;
}

const char *record_take_text(struct record_reader *reader, struct json_object *object,
                             const char *key) {
    return record_copy_text(
        reader, json_object_get_string(record_take_field(reader, object, key, json_type_string)));
}

double record_take_amount(struct record_reader *reader, struct json_object *object, const char *key,
                          double if_absent) {
    struct json_object *value = record_take_field(reader, object, key, json_type_double);
    double amount = json_object_get_double(value);
    if (amount >= 0 && amount <= MAX_AMOUNT)
        return value ? amount : if_absent;
    fail(&reader->damage, STATUS_INVALID, "'%s' in run.json is out of range", key);
    return if_absent;
}

size_t record_take_list(struct record_reader *reader, struct json_object *object, const char *key,
                        enum json_type type, struct json_object **list) {
    *list = record_take_field(reader, object, key, json_type_array);
    size_t count = *list ? json_object_array_length(*list) : 0;
    for (size_t i = 0; i < count; i++) {
        if (json_object_is_type(json_object_array_get_idx(*list, i), type))
            continue;
        fail(&reader->damage, STATUS_INVALID, "an item of '%s' in run.json is not %s", key,
             type_names[type]);
        return 0;
    }
    return count;
}

const char *record_copy_text(struct record_reader *reader, const char *text) {
    const char *copy = text && *text ? arena_copy_text(reader->arena, text, strlen(text)) : "";
    reader->out_of_memory |= !copy;
    return copy ? copy : "";
}

void *record_allocate(struct record_reader *reader, size_t count, size_t size) {
    void *items = count ? arena_allocate(reader->arena, count, size) : NULL;
    reader->out_of_memory |= count && !items;
    return items;
}
