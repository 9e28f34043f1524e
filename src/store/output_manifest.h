// The renames that put finished files in place of the old outputs.
#ifndef GPUBATCH_STORE_OUTPUT_MANIFEST_H
#define GPUBATCH_STORE_OUTPUT_MANIFEST_H

#include "store/serializer.h"

// The result's file; the others' numbers are store/staged_file.h's.
enum {
    HIDDEN_RESULT
};

struct listed_output {
    const char *target, *path; // resolved, and as its user wrote it
    // Of the finished file, which a rename does not change; zeros before that.
    struct file_identity {
        int64_t inode, size, modified;
    } identity;
};

// A run's output files, as far as another run must know them to finish or clear its work.
struct roster {
    uint64_t token; // in the names of the hidden files
    struct listed_output *outputs;
    size_t count;
};

void roster_transfer(struct roster *roster, struct tape *tape, struct arena *arena);

// The caller of these holds the outputs' locks.
// Notes the identities of the hidden results, whose names it puts on disk.
enum status roster_identify(struct roster *roster, struct arena *arena, struct error *error);
// If it fails the old files are put back; `undone` tells whether all were. A replaced file may be
// left under the result's hidden name.
enum status roster_publish(const struct roster *roster, struct arena *arena, bool *undone,
                           struct error *error);
// Does the renames that a killed run left, and counts them.
enum status roster_finish(const struct roster *roster, struct arena *arena, int *renamed,
                          struct error *error);

// Whether each output is still the file that the run made.
bool roster_is_published(const struct roster *roster);

#endif
