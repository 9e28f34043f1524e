#include "format/json_reader.h"

#include <string.h>

#include "base/file.h"
#include "base/strict_json.h"

enum {
    LONGEST_TREE_BYTES = 16 << 10, // the longest text of a list or an object, to bound memory
};

enum status json_reader_open(struct json_reader *reader, const struct source *source, int64_t start,
                             int64_t end, struct error *error) {
    *reader = (struct json_reader){
        .source = source, .error = error, .tokener = json_tokener_new(), .at = start, .end = end};
    if (!reader->tokener)
        return fail_memory(error);
    json_tokener_set_flags(reader->tokener, strict_json_flag() | JSON_TOKENER_ALLOW_TRAILING_CHARS);
    return STATUS_OK;
}

void json_reader_close(struct json_reader *reader) {
    if (reader->tokener)
        json_tokener_free(reader->tokener);
}

// Makes the window hold the byte at which the reader stands. Returns false at the end, or after a
// failed read, which is recorded in the reader's error.
static bool fill_window(struct json_reader *reader) {
    if (reader->at < reader->window_end)
        return true;
    int64_t size = min_int64(reader->end - reader->at, sizeof reader->window);
    if (size == 0 || file_read_at(reader->source->descriptor, reader->source->path, reader->window,
                                  (size_t)size, reader->at, reader->error) != STATUS_OK)
        return false;
    reader->window_start = reader->at;
    reader->window_end = reader->at + size;
    return true;
}

int json_reader_peek(struct json_reader *reader) {
    for (; fill_window(reader); reader->at++) {
        unsigned char next = (unsigned char)reader->window[reader->at - reader->window_start];
        if (next != ' ' && next != '\t' && next != '\n' && next != '\r')
            return next;
    }
    return -1;
}

static bool accept(struct json_reader *reader, char token) {
    bool found = json_reader_peek(reader) == token;
    reader->at += found;
    return found;
}

static enum status fail_damaged(struct json_reader *reader, const char *cause) {
    return source_fail_at(reader->source, reader->at, reader->error,
                          "the header's JSON is damaged: %s", cause);
}

enum status json_reader_value(struct json_reader *reader, struct json_object **value) {
    *value = NULL;
    int64_t limit = json_reader_peek(reader) == '"' ? reader->end : reader->at + LONGEST_TREE_BYTES;
    json_tokener_reset(reader->tokener);
    enum json_tokener_error outcome = json_tokener_continue;
    while (outcome == json_tokener_continue) {
        if (!fill_window(reader))
            return fail_damaged(reader, "it ends inside a value");
        if (reader->at > limit)
            return fail_damaged(reader, "a value is far too long");
        const char *text = reader->window + (reader->at - reader->window_start);
        *value =
            json_tokener_parse_ex(reader->tokener, text, (int)(reader->window_end - reader->at));
        outcome = json_tokener_get_error(reader->tokener);
        reader->at += (int64_t)json_tokener_get_parse_end(reader->tokener);
    }
    if (outcome != json_tokener_success)
        return fail_damaged(reader, json_tokener_error_desc(outcome));
    return STATUS_OK;
}

static enum status read_after_key(struct json_reader *reader, struct json_object *key,
                                  json_member_reader *read_member, void *context) {
    const char *text = json_object_get_string(key);
    if (!text)
        return fail_memory(reader->error);
    if (strlen(text) != (size_t)json_object_get_string_len(key))
        return fail_damaged(reader, "a name holds a zero byte");
    if (!accept(reader, ':'))
        return fail_damaged(reader, "expected ':'");
    json_reader_peek(reader);
    return read_member(reader, text, context);
}

enum status json_reader_object(struct json_reader *reader, json_member_reader *read_member,
                               void *context) {
    if (!accept(reader, '{'))
        return fail_damaged(reader, "expected '{'");
    if (accept(reader, '}'))
        return STATUS_OK;
    do {
        if (json_reader_peek(reader) != '"')
            return fail_damaged(reader, "expected a quoted name");
        struct json_object *key = NULL;
        TRY(json_reader_value(reader, &key));
        enum status status = read_after_key(reader, key, read_member, context);
        json_object_put(key);
        TRY(status);
    } while (accept(reader, ','));
    return accept(reader, '}') ? STATUS_OK : fail_damaged(reader, "expected ',' or '}'");
}
