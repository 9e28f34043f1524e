// This module reads JSON from a range of a file, one member of an object at a time, and json-c
// parses each value. A tree of the whole text would take hundreds of times its size, lose the byte
// offsets that messages give, and hide repeated keys. A reader borrows its source.
#ifndef GPUBATCH_FORMAT_JSON_READER_H
#define GPUBATCH_FORMAT_JSON_READER_H

#include <json-c/json.h>

#include "format/format.h"

struct json_reader {
    const struct source *source;
    struct error *error;
    struct json_tokener *tokener;
    int64_t at, end; // offsets in the file
    int64_t window_start, window_end;
    char window[4096];
};

// Call json_reader_close whether or not this fails.
enum status json_reader_open(struct json_reader *reader, const struct source *source, int64_t start,
                             int64_t end, struct error *error);
void json_reader_close(struct json_reader *reader);

// A function of this type is called with the reader at a member's value, and must read that value.
// `key` is valid until it returns.
typedef enum status json_member_reader(struct json_reader *reader, const char *key, void *context);

enum status json_reader_object(struct json_reader *reader, json_member_reader *read_member,
                               void *context);
// Reads a string, or any short value. The caller releases it; JSON's null is NULL.
enum status json_reader_value(struct json_reader *reader, struct json_object **value);
// Returns the next character that is not white space, or -1 at the end or after a failed read.
int json_reader_peek(struct json_reader *reader);

#endif
