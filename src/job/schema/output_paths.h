// The files that a job writes, so that no output lands on an input or another output under any
// spelling of its path: through symbolic links, hard links or "..", existing yet or not.
#ifndef GPUBATCH_JOB_SCHEMA_OUTPUT_PATHS_H
#define GPUBATCH_JOB_SCHEMA_OUTPUT_PATHS_H

#include <sys/types.h>

#include "base/arena.h"
#include "base/hash_table.h"

struct output_path {
    const char *resolved; // absolute, without links or dots
    const char *identity; // the same for every path to one file
};

// The files that are written. Set `arena` and zero the rest.
struct output_paths {
    struct arena *arena;
    struct hash_table index; // from a file's identity to its position
    struct output_path *files;
    size_t count;
};

// STATUS_INVALID, with no place, if the path cannot be a regular file's.
enum status output_path_resolve(struct arena *arena, const char *path, struct output_path *target,
                                struct error *error);
enum status output_paths_add(struct output_paths *targets, struct output_path target,
                             struct error *error);

// These say whether a file is among the targets, and at which position.
bool output_paths_find(const struct output_paths *targets, const char *identity, size_t *position);
bool output_paths_find_inode(const struct output_paths *targets, dev_t device, ino_t inode,
                             size_t *position);

// Whether the glob `pattern`, in which a backslash is not special, will match the target once
// that and its folders exist.
enum status output_path_matches(const struct output_path *target, const char *pattern,
                                bool *matches, struct error *error);

#endif
