// This module builds JSON through json-c without a check at every step: after a failed allocation
// the later calls do nothing, and json_finish reports the failure. The document owns copies of all
// that is added to it, until json_finish frees it.
#ifndef GPUBATCH_REPORT_JSON_H
#define GPUBATCH_REPORT_JSON_H

#include "base/dtype.h"
#include "base/shape.h"

// This is an object or a list inside a document. The `key` of the functions below is NULL in a
// list.
struct json {
    struct json_object *node;
    bool *failed;
};

// Starts a document that is one object. `failed` must outlive it.
struct json json_start(bool *failed);
// Appends the document and a newline to `text`, and frees it.
enum status json_finish(struct json root, bool pretty, struct text *text, struct error *error);

struct json json_add_object(struct json parent, const char *key);
struct json json_add_list(struct json parent, const char *key);
// Adds a string, or null if `text` is NULL. Bytes that are not UTF-8 become U+FFFD.
void json_add_text(struct json parent, const char *key, const char *text);
void json_add_integer(struct json parent, const char *key, int64_t value);
void json_add_bool(struct json parent, const char *key, bool value);
void json_add_real(struct json parent, const char *key, double value); // as in json_add_array
void json_add_seconds(struct json parent, const char *key, double seconds);
void json_add_shape(struct json parent, const char *key, const struct shape *shape);
// Adds an array as nested lists of numbers that read back to the same bits. NaN and infinities are
// strings, and a complex number is an object with `real` and `imag`.
void json_add_array(struct json parent, const char *key, enum dtype dtype,
                    const struct shape *shape, const void *elements);

#endif
