// A serializer writes or reads a file of values in a row, which ends in their checksum. One
// function can describe a structure for both directions: each serialize_* call writes its argument,
// or fills it if the file is being read.
#ifndef GPUBATCH_STORE_SERIALIZER_H
#define GPUBATCH_STORE_SERIALIZER_H

#include "base/arena.h"
#include "base/label.h"
#include "base/row_set.h"

// A failure stays in `error`, and all later calls then do nothing.
struct serializer {
    struct error error;
    bool reading;
    const char *path; // borrowed
    int descriptor;
    int64_t offset; // of the next value
    int64_t end;    // of the values that are in the file
    size_t held;    // bytes in the buffer that are not written yet
    char buffer[4096];
};

// Call serializer_close whether or not one of these two fails.

// Opens a file for reading. One that is cut short or damaged fails here.
enum status serializer_open(struct serializer *serializer, const char *path);
// Creates a file for writing, under the temporary name `path`.
enum status serializer_create(struct serializer *serializer, const char *path);
// Syncs a written file and renames it to `name`, in place of an older one.
enum status serializer_commit(struct serializer *serializer, const char *name);
// Closes the file. A temporary one whose writing failed is removed.
void serializer_close(struct serializer *serializer);

void serialize_bytes(struct serializer *serializer, void *data, size_t size);
// Serializes the number of items that follow, each of `size` bytes or more. A count that the file
// cannot hold is a failure, and any failure gives the count 0.
void serialize_count(struct serializer *serializer, size_t *count, size_t size);
// A text that is read lives in `arena`.
void serialize_text(struct serializer *serializer, const char **text, struct arena *arena);
void serialize_rows(struct serializer *serializer, struct row_set *rows);
// Writes a hash of `label`. Reading fails with the message `cause` if the file has another.
void serialize_match(struct serializer *serializer, struct label label, const char *cause);

#endif
