// These functions find the paths that one point of a sweep would read and write, without opening
// any. They skip what they cannot make sense of, so they work for an invalid job too. A point_paths
// owns its strings and borrows from its sweep, until point_paths_free.
#ifndef GPUBATCH_JOB_SWEEP_POINT_PATHS_H
#define GPUBATCH_JOB_SWEEP_POINT_PATHS_H

#include "job/sweep/sweep.h"

struct point_path {
    const char *name; // the name of the dataset or output
    const char *path; // as the working folder reaches it
    struct place place;
    const char *resolved, *glob; // exactly one is set; only an input can be a glob
    // For a glob without a wildcard in its folder, this is that folder, resolved and with its last
    // slash. Otherwise it is NULL.
    const char *folder;
};

struct point_paths {
    struct job job; // has only its path, name, text, params and arena
    struct point_path *inputs, *outputs;
    size_t input_count, output_count;
};

// Finds the paths of a point. It fails only if memory runs out. Call point_paths_free either way.
enum status point_paths_find(const struct sweep *sweep, size_t point, struct point_paths *paths,
                             struct error *error);
void point_paths_free(struct point_paths *paths);

// Searches `files`, from `*position` on, for one that the input names or that its glob will match.
// Sets `*position` to that file, or to their count if there is none.
enum status point_path_next_match(const struct point_path *input, const struct output_paths *files,
                                  size_t *position, struct error *error);

#endif
