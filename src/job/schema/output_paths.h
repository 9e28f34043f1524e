// The files that a job writes, so that no output lands on an input or another output under any
// spelling of its path: through symbolic links, hard links or "..", existing yet or not.
#ifndef GPUBATCH_JOB_SCHEMA_OUTPUT_PATHS_H
#define GPUBATCH_JOB_SCHEMA_OUTPUT_PATHS_H

#include <sys/types.h>

#include "base/arena.h"
#include "base/hash_table.h"

struct destined_file {
    const char *resolved; // absolute, without links or dots
    const char *identity; // the same for every path to one file
};

// The files that are written. Set `arena` and zero the rest.
struct destinations {
    struct arena *arena;
    struct hash_table index; // from a file's identity to its position
    struct destined_file *files;
    size_t count;
};

// STATUS_INVALID, with no place, if the path cannot be a regular file's.
enum status destination_resolve(struct arena *arena, const char *path,
                                struct destined_file *destination, struct error *error);
enum status destinations_add(struct destinations *destinations, struct destined_file destination,
                             struct error *error);

// These say whether a file is among the destinations, and at which position.
bool destinations_find(const struct destinations *destinations, const char *identity,
                       size_t *position);
bool destinations_find_inode(const struct destinations *destinations, dev_t device, ino_t inode,
                             size_t *position);

// Whether the glob `pattern`, in which a backslash is not special, will match the destination once
// that and its folders exist.
enum status destination_matches(const struct destined_file *destination, const char *pattern,
                                bool *matches, struct error *error);

#endif
