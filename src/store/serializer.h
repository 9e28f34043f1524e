// A file of values in a row, which ends in their checksum. One function describes a structure for
// both directions: each call writes its argument, or fills it if the serializer is being read.
#ifndef GPUBATCH_STORE_SERIALIZER_H
#define GPUBATCH_STORE_SERIALIZER_H

#include "base/arena.h"
#include "base/label.h"
#include "base/row_set.h"
#include "base/text.h"

// After a failure, which stays in `error`, calls do nothing.
struct serializer {
    struct error error;
    bool reading;
    const char *path; // borrowed
    int descriptor;
    int64_t offset, end;
    size_t held;
    char buffer[4096];
};

// Call serializer_close whether or not these fail. A torn file fails at once.
enum status serializer_open(struct serializer *serializer, const char *path);
// `path` is a temporary name.
enum status serializer_create(struct serializer *serializer, const char *path);
// Puts a written serializer on disk under `name`, in place of an older one.
enum status serializer_commit(struct serializer *serializer, const char *name);
void serializer_close(struct serializer *serializer);

void serialize_bytes(struct serializer *serializer, void *data, size_t size);
// How many items of `size` bytes or more follow. 0 after a failure.
void serialize_count(struct serializer *serializer, size_t *count, size_t size);
void serialize_text(struct serializer *serializer, const char **text, struct arena *arena);
void serialize_rows(struct serializer *serializer, struct row_set *rows);
// Writes `label`, or fails with `cause` if the serializer has another.
void serialize_match(struct serializer *serializer, struct label label, const char *cause);

#endif
