// The files that a run would read and write, found without opening any. It passes over what it
// cannot make sense of, so an invalid job has an outline too.
#ifndef GPUBATCH_JOB_SWEEP_POINT_PATHS_H
#define GPUBATCH_JOB_SWEEP_POINT_PATHS_H

#include "job/sweep/sweep.h"

struct point_path {
    const char *name; // of the dataset or output
    const char *path; // usable from the working folder
    struct place place;
    const char *resolved, *glob; // one is NULL; only an input can be a glob
    const char *folder; // of a glob whose folder has no wildcard: resolved, with its last slash
};

struct point_paths {
    struct job job; // only its path, name, text, params and arena
    struct point_path *inputs, *outputs;
    size_t input_count, output_count;
};

// Fails only if memory runs out. Call point_paths_free either way.
enum status point_paths_find(const struct sweep *sweep, size_t point, struct point_paths *paths,
                             struct error *error);
void point_paths_free(struct point_paths *paths);

// Moves `position` on to the next of `files`, itself included, that the input names or will match;
// to their count if there is none. A file's identity must be its resolved path.
enum status point_path_next_match(const struct point_path *input, const struct output_paths *files,
                                  size_t *position, struct error *error);

#endif
