#include "report/json.h"

#include <json-c/json.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/display/printable.h"

struct json json_start(bool *failed) {
    struct json root = {json_object_new_object(), failed};
    *failed = !root.node;
    return root;
}

enum status json_finish(struct json root, bool pretty, struct text *text, struct error *error) {
    int style = JSON_C_TO_STRING_NOSLASHESCAPE | JSON_C_TO_STRING_SPACED |
                (pretty ? JSON_C_TO_STRING_PRETTY : 0);
    const char *written = *root.failed ? NULL : json_object_to_json_string_ext(root.node, style);
    if (written)
        text_format(text, "%s\n", written);
    json_object_put(root.node);
    return written && !text->failed ? STATUS_OK : fail_memory(error);
}

// Adds `value` to the parent, which then owns it. A NULL value is JSON's null.
static struct json attach(struct json parent, const char *key, struct json_object *value) {
    if (*parent.failed || (key ? json_object_object_add(parent.node, key, value)
                               : json_object_array_add(parent.node, value)) != 0) {
        *parent.failed = true;
        json_object_put(value);
        value = NULL;
    }
    return (struct json){value, parent.failed};
}

static struct json add(struct json parent, const char *key, struct json_object *value) {
    *parent.failed |= !value;
    return attach(parent, key, value);
}

struct json json_add_object(struct json parent, const char *key) {
    return add(parent, key, json_object_new_object());
}

struct json json_add_list(struct json parent, const char *key) {
    return add(parent, key, json_object_new_array());
}

void json_add_text(struct json parent, const char *key, const char *text) {
    if (!text) {
        attach(parent, key, NULL);
        return;
    }
    struct text clean = {0};
    while (*text) {
        size_t length = printable_character_bytes(text);
        text_append(&clean, length ? text : "\xef\xbf\xbd", length ? length : 3);
        text += length ? length : 1;
    }
    add(parent, key, clean.failed ? NULL : json_object_new_string(text_string(&clean)));
    text_free(&clean);
}

void json_add_integer(struct json parent, const char *key, int64_t value) {
    add(parent, key, json_object_new_int64(value));
}

void json_add_bool(struct json parent, const char *key, bool value) {
    add(parent, key, json_object_new_boolean(value));
}

void json_add_seconds(struct json parent, const char *key, double seconds) {
    add(parent, key, json_object_new_double_s(seconds, label_format("%.6f", seconds).text));
}

void json_add_shape(struct json parent, const char *key, const struct shape *shape) {
    struct json list = json_add_list(parent, key);
    for (int axis = 0; axis < shape->rank; axis++)
        json_add_integer(list, NULL, shape->lengths[axis]);
}

// A narrower float is written as the float64 that equals it, which is what a JSON reader makes.
void json_add_real(struct json parent, const char *key, double value) {
    struct label text = dtype_format_element(DTYPE_FLOAT64, (union element){.f64 = value});
    if (isfinite(value))
        add(parent, key, json_object_new_double_s(value, text.text));
    else
        json_add_text(parent, key, text.text);
}

static void add_element(struct json parent, const char *key, enum dtype dtype,
                        union element element) {
    struct label text = dtype_format_element(dtype, element);
    if (dtypes[dtype].kind == KIND_BOOL) {
        json_add_bool(parent, key, element.u8);
    } else if (dtypes[dtype].kind == KIND_SIGNED) {
        json_add_integer(parent, key, strtoll(text.text, NULL, 10));
    } else if (dtypes[dtype].kind == KIND_UNSIGNED) {
        add(parent, key, json_object_new_uint64(element.u64));
    } else if (dtypes[dtype].kind == KIND_FLOAT) {
        json_add_real(parent, key, dtype == DTYPE_FLOAT64 ? element.f64 : strtof(text.text, NULL));
    } else {
        struct json parts = json_add_object(parent, key);
        json_add_real(parts, "real", dtype == DTYPE_COMPLEX64 ? element.c64[0] : element.c128[0]);
        json_add_real(parts, "imag", dtype == DTYPE_COMPLEX64 ? element.c64[1] : element.c128[1]);
    }
}

struct array_cursor {
    enum dtype dtype;
    const struct shape *shape;
    const void *elements;
    int64_t next;
};

static void add_axis(struct json parent, const char *key, struct array_cursor *array, int axis) {
    if (axis == array->shape->rank) {
        add_element(parent, key, array->dtype,
                    dtype_element_at(array->dtype, array->elements, array->next++));
        return;
    }
    struct json list = json_add_list(parent, key);
    for (int64_t i = 0; shape_elements(array->shape) > 0 && i < array->shape->lengths[axis]; i++)
        add_axis(list, NULL, array, axis + 1);
}

void json_add_array(struct json parent, const char *key, enum dtype dtype,
                    const struct shape *shape, const void *elements) {
    add_axis(parent, key, &(struct array_cursor){dtype, shape, elements, 0}, 0);
}
