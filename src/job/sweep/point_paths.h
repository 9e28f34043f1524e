// The files that a run would read and write, found without opening any. It passes over what it
// cannot make sense of, so an invalid job has an outline too.
#ifndef GPUBATCH_JOB_SWEEP_POINT_PATHS_H
#define GPUBATCH_JOB_SWEEP_POINT_PATHS_H

#include "job/sweep/sweep.h"

struct outlined_path {
    const char *name; // of the dataset or output
    const char *path; // usable from the working folder
    struct place place;
    const char *resolved, *glob; // one is NULL; only an input can be a glob
    const char *folder; // of a glob whose folder has no wildcard: resolved, with its last slash
};

struct outline {
    struct job job; // only its path, name, text, params and arena
    struct outlined_path *inputs, *outputs;
    size_t input_count, output_count;
};

// Fails only if memory runs out. Call outline_free either way.
enum status outline_point(const struct sweep *sweep, size_t point, struct outline *outline,
                          struct error *error);
void outline_free(struct outline *outline);

// Moves `position` on to the next of `files`, itself included, that the input names or will match;
// to their count if there is none. A file's identity must be its resolved path.
enum status outline_next_match(const struct outlined_path *input, const struct destinations *files,
                               size_t *position, struct error *error);

#endif
