// This is the one reader of run.json: it loads a record, parses it with json-c, and gives typed
// access to fields that may be missing or damaged. Replay (stored_run.h), the morning report
// (history/past_run.h) and resumed batches each take from it the fields that they need.
//
// A reader owns the record's text and JSON tree, so what the accessors return lives until
// record_close. Only the copies in `arena`, which the caller owns, live longer.
#ifndef GPUBATCH_REPORT_RECORD_READER_H
#define GPUBATCH_REPORT_RECORD_READER_H

#include <json-c/json.h>

#include "base/arena.h"
#include "base/dtype.h"
#include "base/text.h"

#define RECORD_MAX_BYTES ((size_t)1 << 30) // json-c counts a text's length in an int

// A reader starts zeroed. Call record_close whether or not reading succeeds.
struct record_reader {
    struct text source;       // the record's text
    struct json_object *root; // NULL if the text is not JSON

    // Where the text stops being JSON. Each command puts this into its own words.
    struct record_syntax_error {
        const char *cause; // json-c's description, or NULL if the text is JSON
        size_t offset;     // in bytes
        bool ends_early;   // the text is only the start of a JSON value
    } syntax;

    // Only the record_take_* and record_copy_* functions and record_allocate use these.
    struct arena *arena;
    struct error damage; // the first field that had a wrong type or value
    bool out_of_memory;
};

// Reads a file of at most `max_bytes` and parses it. It fails if the file cannot be read or memory
// runs out. Text that is not JSON is no failure: see `syntax`.
enum status record_load(struct record_reader *reader, const char *path, size_t max_bytes,
                        struct error *error);
// Does the same for a record in memory, which it copies.
enum status record_parse(struct record_reader *reader, const struct text *source,
                         struct error *error);
void record_close(struct record_reader *reader);

// These return NULL if `object` is no object, or has no member of that name and type.
struct json_object *record_member(struct json_object *object, const char *key, enum json_type type);
const char *record_text(struct json_object *object, const char *key);

bool record_has_status(const struct record_reader *reader, enum status status);
// Converts a JSON boolean or number to an element. Returns false for any other value.
bool record_element(struct json_object *value, enum dtype *dtype, union element *element);

// The record_take_* functions note a field of the wrong type in `damage` and treat it as absent, so
// that the caller can check once, at the end. A null field, or a NULL `object`, is merely absent.

// Returns the field, or NULL if it is absent. json_type_double accepts any number.
struct json_object *record_take_field(struct record_reader *reader, struct json_object *object,
                                      const char *key, enum json_type type);
// Returns a copy in the arena, or "" if the field is absent.
const char *record_take_text(struct record_reader *reader, struct json_object *object,
                             const char *key);
// Returns a count, time or price, which must be finite and not negative.
double record_take_amount(struct record_reader *reader, struct json_object *object, const char *key,
                          double if_absent);
// Sets `*list` and returns its length. Returns 0 unless all of its items have `type`.
size_t record_take_list(struct record_reader *reader, struct json_object *object, const char *key,
                        enum json_type type, struct json_object **list);

// Copies text into the arena. Returns "" for NULL, and when memory runs out.
const char *record_copy_text(struct record_reader *reader, const char *text);
// Allocates in the arena. Returns NULL for no items, and when memory runs out.
void *record_allocate(struct record_reader *reader, size_t count, size_t size);

#endif
