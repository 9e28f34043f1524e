// The saved arrays are a checkpoint's copy of the stored arrays that the passes have computed. They
// lie in a file of their own, to which each checkpoint adds only what is new.
#ifndef GPUBATCH_RUN_CHECKPOINT_SAVED_ARRAYS_H
#define GPUBATCH_RUN_CHECKPOINT_SAVED_ARRAYS_H

#include "run/current_pass.h"

// This starts zeroed.
struct saved_arrays {
    const struct array_table *table;
    struct saved_array *entries; // by node id; NULL until the file is open
    int descriptor;
    const char *path; // borrowed
};

// Opens the file, unless it is open. It is emptied, unless the run `resumes`.
enum status saved_arrays_open(struct saved_arrays *saved, const struct array_table *table,
                              const char *path, bool resumes, struct error *error);
// Closes the file, and leaves `saved` zeroed.
void saved_arrays_close(struct saved_arrays *saved);

// Writes and syncs the elements that have been computed since the last call.
enum status saved_arrays_update(struct saved_arrays *saved, const struct current_pass *current,
                                struct error *error);
// Writes which elements the file has, with their digests. Reading loads them into `arrays`.
void saved_arrays_serialize(struct saved_arrays *saved, struct serializer *serializer,
                            const struct array_store *arrays, int threads);

#endif
