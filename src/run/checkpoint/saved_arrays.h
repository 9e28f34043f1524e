// The saved arrays are a checkpoint's copy of the stored arrays that the passes have computed and
// still need. Those in host memory are copied to one file, to which each checkpoint adds only what
// is new. Those in scratch are kept where they are.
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
// Writes which elements are saved, with their digests. Reading loads them into the run's store,
// which must have entered the pass.
void saved_arrays_serialize(struct saved_arrays *saved, struct serializer *serializer,
                            const struct current_pass *current);
// Gives back the disk space of the arrays that are past their last use, once no checkpoint needs
// them.
void saved_arrays_trim(struct saved_arrays *saved, int pass);

#endif
