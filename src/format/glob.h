// This module finds the files that a pattern with `*`, `?` and `[...]` names. All results live in
// the caller's arena.
#ifndef GPUBATCH_FORMAT_GLOB_H
#define GPUBATCH_FORMAT_GLOB_H

#include <stddef.h>

#include "base/arena.h"

// A list starts zeroed.
struct path_list {
    const char **paths;
    size_t count;
    const char **globs; // the patterns that found them, for glob(3) with GLOB_NOESCAPE
    size_t glob_count;
    bool unmatched; // the last pattern found nothing
};

// Tells whether `pattern` is to be searched for: it has a wildcard, and no file exists at `path`,
// which is the pattern joined to its folder.
bool glob_is_pattern(const char *pattern, const char *path);
// Joins a pattern to its folder, whose wildcards are escaped, as in `globs`. Returns NULL if memory
// runs out.
const char *glob_join(struct arena *arena, const char *folder, const char *pattern);

// Appends the files that `pattern` names, in natural order. The search starts from `folder`, in
// which no character is special. A path that exists or has no wildcard stands for itself. Fails
// with STATUS_INVALID, and no place, if nothing matches or the list would pass `limit`.
enum status glob_append(struct path_list *list, struct arena *arena, const char *folder,
                        const char *pattern, size_t limit, struct error *error);

#endif
