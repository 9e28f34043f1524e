// These functions take paths apart and join them, as text: none asks the file system. A result
// lives in the arena or points into an argument.
#ifndef GPUBATCH_BASE_PATH_H
#define GPUBATCH_BASE_PATH_H

#include <limits.h>

#include "base/arena.h"

// Returns the folder that holds `path`: "." for a bare name. Returns NULL if memory runs out.
const char *path_folder(struct arena *arena, const char *path);
// Returns `path` within `folder`, which is `path` itself if that is absolute or `folder` is ".".
// Returns NULL if memory runs out.
const char *path_join(struct arena *arena, const char *folder, const char *path);

// Returns the part after the last slash.
const char *path_name(const char *path);
// Returns the name from its last dot on, or "" if it has no extension.
const char *path_extension(const char *path);

// A folder's path, returned by value for a caller that has no arena or must not fail.
struct parent_path {
    char text[PATH_MAX + 1];
};

// Returns the same as path_folder. A longer path than the system takes is cut, but stays too long.
struct parent_path path_parent(const char *path);

#endif
