// Two paths without symbolic links may still be one name in one folder: through a bind mount, or on
// a file system that ignores case. This index finds the output that has such an alias. Hard links
// are not aliases, since publishing replaces only the name that the job gives.
#ifndef GPUBATCH_JOB_SCHEMA_OUTPUT_ALIASES_H
#define GPUBATCH_JOB_SCHEMA_OUTPUT_ALIASES_H

#include "base/system/file_identity.h"
#include "job/schema/output_paths.h"

// The index starts zeroed, and lives in the arena of the paths. It has only files that exist.
struct output_aliases {
    struct hash_table files; // maps a file's identity to the first output that is a link of it
    struct hash_table names; // maps a name in a folder to its output, if the file has several names
};

// Adds the output that has this position in `outputs`.
enum status output_aliases_add(struct output_aliases *aliases, const struct output_paths *outputs,
                               size_t position, struct error *error);
// Sets `position` to that of the output that would replace `path`, or to the outputs' count if none
// would. `file` is the file at that path.
enum status output_aliases_find(struct output_aliases *aliases, const struct output_paths *outputs,
                                const char *path, struct file_identity file, size_t *position,
                                struct error *error);

#endif
