// The files that a job reads and writes, so that no output lands on another of them under any
// spelling of its path: through symbolic links, hard links or "..", existing yet or not.
#ifndef GPUBATCH_JOB_SCHEMA_DESTINATIONS_H
#define GPUBATCH_JOB_SCHEMA_DESTINATIONS_H

#include <sys/stat.h>

#include "base/arena.h"
#include "job/name_index.h"

// Set `arena` and zero the rest.
struct destinations {
    struct arena *arena;
    struct name_index index; // from a file's identity to its holder
    const char **holders;    // "the job file", "the output 'z'"
    size_t count;
};

// A NULL `holder` stands for a failed allocation. Several readers may share a file.
enum status destinations_add_input(struct destinations *destinations, const struct stat *file,
                                   const char *holder, struct error *error);
// STATUS_INVALID, with no place, if the file is taken or cannot be a regular file.
enum status destinations_add_output(struct destinations *destinations, const char *path,
                                    const char *holder, struct error *error);

#endif
