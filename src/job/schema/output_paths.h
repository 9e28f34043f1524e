// These functions know an output by its resolved path, under any spelling: through symbolic links
// or "..", and whether it exists yet or not. With them no output lands on an input or on another
// output. A set of paths lives in an arena, and borrows its strings.
#ifndef GPUBATCH_JOB_SCHEMA_OUTPUT_PATHS_H
#define GPUBATCH_JOB_SCHEMA_OUTPUT_PATHS_H

#include "base/arena.h"
#include "base/hash_table.h"

struct output_path {
    const char *resolved; // an absolute path without links, "." or ".."
};

// This is a set of files that are written. Set `arena`, and zero the rest.
struct output_paths {
    struct arena *arena;
    struct hash_table index; // maps a resolved path to its position
    struct output_path *files;
    size_t count;
};

// Resolves a path, into the arena. Fails with STATUS_INVALID, and no place, if it cannot be the
// path of a regular file.
enum status output_path_resolve(struct arena *arena, const char *path, struct output_path *target,
                                struct error *error);
enum status output_paths_add(struct output_paths *targets, struct output_path target,
                             struct error *error);

// Tells whether a resolved path is in the set, and at which position.
bool output_paths_find(const struct output_paths *targets, const char *resolved, size_t *position);

// Fails with STATUS_INVALID, and no place, if this user could not create the file at `path` with
// its folders, or replace it. It changes nothing on disk.
enum status output_path_check_writable(const char *path, const char *resolved, struct error *error);

// Tells whether the glob `pattern` will match the file, once the file and its folders exist. A
// backslash in the pattern is not special.
enum status output_path_matches(const struct output_path *target, const char *pattern,
                                bool *matches, struct error *error);

#endif
