// A manifest lists a run's output files, so that another run can finish or clear its work. Its
// functions do the renames that put the finished files in place of the old outputs.
#ifndef GPUBATCH_STORE_OUTPUT_MANIFEST_H
#define GPUBATCH_STORE_OUTPUT_MANIFEST_H

#include "base/system/file_identity.h"
#include "store/serializer.h"

struct manifest_entry {
    const char *target;            // the output's absolute path, without links
    const char *path;              // the path as its user wrote it
    struct file_identity identity; // of the finished file; zeroed before that
};

struct output_manifest {
    uint64_t token; // part of the names of the run's hidden files
    struct manifest_entry *outputs;
    size_t count;
};

// Writes or reads a manifest. One that is read lives in `arena`.
void output_manifest_serialize(struct output_manifest *manifest, struct serializer *serializer,
                               struct arena *arena);

// The caller of these three holds the outputs' locks.

// Notes the identities of the hidden results, and syncs their folders.
enum status output_manifest_identify(struct output_manifest *manifest, struct arena *arena,
                                     struct error *error);
// Renames the hidden results over the outputs. After a failure it puts the old files back, and
// `undone` tells whether all came back. A replaced file may be left under the result's hidden name.
enum status output_manifest_publish(const struct output_manifest *manifest, struct arena *arena,
                                    bool *undone, struct error *error);
// Does the renames that a killed run left undone, and adds their number to `renamed`.
enum status output_manifest_finish(const struct output_manifest *manifest, struct arena *arena,
                                   int *renamed, struct error *error);

// Returns whether each output is still the file that the run made.
bool output_manifest_is_published(const struct output_manifest *manifest);

#endif
