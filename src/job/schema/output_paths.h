// These functions recognise an output's file under any spelling of its path: through symbolic
// links, hard links or "..", and whether it exists yet or not. With them no output lands on an
// input or on another output. A set of paths lives in an arena, and borrows its strings.
#ifndef GPUBATCH_JOB_SCHEMA_OUTPUT_PATHS_H
#define GPUBATCH_JOB_SCHEMA_OUTPUT_PATHS_H

#include "base/arena.h"
#include "base/hash_table.h"
#include "base/system/file_identity.h"

struct output_path {
    const char *resolved; // an absolute path without links, "." or ".."
    const char *identity; // a text that is the same for every path to one file
};

// This is a set of files that are written. Set `arena`, and zero the rest.
struct output_paths {
    struct arena *arena;
    struct hash_table index; // maps a file's identity to its position
    struct output_path *files;
    size_t count;
};

// Resolves a path, into the arena. Fails with STATUS_INVALID, and no place, if it cannot be the
// path of a regular file.
enum status output_path_resolve(struct arena *arena, const char *path, struct output_path *target,
                                struct error *error);
enum status output_paths_add(struct output_paths *targets, struct output_path target,
                             struct error *error);

// These two tell whether a file is in the set, and at which position.
bool output_paths_find(const struct output_paths *targets, const char *identity, size_t *position);
bool output_paths_find_inode(const struct output_paths *targets, struct file_identity file,
                             size_t *position);

// Tells whether the glob `pattern` will match the file, once the file and its folders exist. A
// backslash in the pattern is not special.
enum status output_path_matches(const struct output_path *target, const char *pattern,
                                bool *matches, struct error *error);

#endif
