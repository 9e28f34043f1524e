// A file of values in a row, which ends in their checksum. One function describes a structure for
// both directions: each call writes its argument, or fills it if the tape is being read.
#ifndef GPUBATCH_STORE_SERIALIZER_H
#define GPUBATCH_STORE_SERIALIZER_H

#include "base/arena.h"
#include "base/label.h"
#include "base/row_set.h"
#include "base/text.h"

// After a failure, which stays in `error`, calls do nothing.
struct tape {
    struct error error;
    bool reading;
    const char *path; // borrowed
    int descriptor;
    int64_t offset, end;
    size_t held;
    char buffer[4096];
};

// Call tape_close whether or not these fail. A torn file fails at once.
enum status tape_open(struct tape *tape, const char *path);
// `path` is a temporary name.
enum status tape_create(struct tape *tape, const char *path);
// Puts a written tape on disk under `name`, in place of an older one.
enum status tape_seal(struct tape *tape, const char *name);
void tape_close(struct tape *tape);

void tape_move(struct tape *tape, void *data, size_t size);
// How many items of `size` bytes or more follow. 0 after a failure.
void tape_count(struct tape *tape, size_t *count, size_t size);
void tape_text(struct tape *tape, const char **text, struct arena *arena);
void tape_rows(struct tape *tape, struct row_set *rows);
// Writes `label`, or fails with `cause` if the tape has another.
void tape_match(struct tape *tape, struct label label, const char *cause);

#endif
