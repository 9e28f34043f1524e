#include "base/path.h"

#include <stdio.h>
#include <string.h>

struct parent_path path_parent(const char *path) {
    struct parent_path parent = {"."};
    const char *slash = strrchr(path, '/');
    if (slash)
        snprintf(parent.text, sizeof parent.text, "%.*s", slash == path ? 1 : (int)(slash - path),
                 path);
    return parent;
}

const char *path_folder(struct arena *arena, const char *path) {
    return arena_format(arena, "%s", path_parent(path).text);
}

const char *path_join(struct arena *arena, const char *folder, const char *path) {
    if (path[0] == '/' || strcmp(folder, ".") == 0)
        return path;
    bool ends_in_slash = folder[0] && folder[strlen(folder) - 1] == '/';
    return arena_format(arena, "%s%s%s", folder, ends_in_slash ? "" : "/", path);
}

const char *path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_extension(const char *path) {
    const char *name = path_name(path);
    const char *dot = strrchr(name, '.');
    return dot && dot != name ? dot : "";
}
