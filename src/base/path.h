// Takes paths apart and joins them, as text. Nothing here asks the file system.
#ifndef GPUBATCH_BASE_PATH_H
#define GPUBATCH_BASE_PATH_H

#include "base/arena.h"

// These return NULL when memory runs out.
const char *path_folder(struct arena *arena, const char *path); // "." for a bare name
// `path` itself if it is absolute or `folder` is ".".
const char *path_join(struct arena *arena, const char *folder, const char *path);

const char *path_name(const char *path);      // after the last slash
const char *path_extension(const char *path); // from the name's last dot, or ""

#endif
