// The renames that put finished files in place of the old outputs.
#ifndef GPUBATCH_STORE_OUTPUT_MANIFEST_H
#define GPUBATCH_STORE_OUTPUT_MANIFEST_H

#include "store/serializer.h"

// The result's file; the others' numbers are store/staged_file.h's.
enum {
    HIDDEN_RESULT
};

struct manifest_entry {
    const char *target, *path; // resolved, and as its user wrote it
    // Of the finished file, which a rename does not change; zeros before that.
    struct file_identity {
        int64_t inode, size, modified;
    } identity;
};

// A run's output files, as far as another run must know them to finish or clear its work.
struct output_manifest {
    uint64_t token; // in the names of the hidden files
    struct manifest_entry *outputs;
    size_t count;
};

void output_manifest_serialize(struct output_manifest *manifest, struct serializer *serializer,
                               struct arena *arena);

// The caller of these holds the outputs' locks.
// Notes the identities of the hidden results, whose names it puts on disk.
enum status output_manifest_identify(struct output_manifest *manifest, struct arena *arena,
                                     struct error *error);
// If it fails the old files are put back; `undone` tells whether all were. A replaced file may be
// left under the result's hidden name.
enum status output_manifest_publish(const struct output_manifest *manifest, struct arena *arena,
                                    bool *undone, struct error *error);
// Does the renames that a killed run left, and counts them.
enum status output_manifest_finish(const struct output_manifest *manifest, struct arena *arena,
                                   int *renamed, struct error *error);

// Whether each output is still the file that the run made.
bool output_manifest_is_published(const struct output_manifest *manifest);

#endif
