#include "job/schema/output_paths.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <glob.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/array.h"
#include "base/path.h"
#include "base/system/file_identity.h"
#include "base/system/host.h"
#include "base/text.h"

enum {
    MAX_LINKS = 40 // Linux follows no more symbolic links in one path
};

struct resolution {
    char path[PATH_MAX]; // the path so far, without links or dots; "" is the root
    int links;
};

// Resolves a path as realpath does, though its folders need not exist yet. Returns false, with
// errno set, if it fails.
static bool resolve(struct resolution *resolution, const char *path);

static bool resolve_name(struct resolution *resolution, const char *name, size_t length) {
    char *path = resolution->path, *end = path + strlen(path);
    if (length == 0 || (length == 1 && name[0] == '.'))
        return true;
    if (length == 2 && name[0] == '.' && name[1] == '.') {
        char *slash = strrchr(path, '/');
        *(slash ? slash : path) = '\0';
        return true;
    }
    size_t room = PATH_MAX - (size_t)(end - path);
    errno = ENAMETOOLONG;
    if (length > NAME_MAX || (size_t)snprintf(end, room, "/%.*s", (int)length, name) >= room)
        return false;
    char target[PATH_MAX];
    ssize_t size = readlink(path, target, sizeof target - 1);
    if (size < 0)
        return errno != ENOTDIR;
    target[size] = '\0';
    *end = '\0';
    errno = ELOOP;
    return ++resolution->links <= MAX_LINKS && resolve(resolution, target);
}

static bool resolve(struct resolution *resolution, const char *path) {
    if (path[0] == '/')
        resolution->path[0] = '\0';
    while (*path) {
        size_t length = strcspn(path, "/");
        if (!resolve_name(resolution, path, length))
            return false;
        path += length + (path[length] == '/');
    }
    return true;
}

enum status output_path_resolve(struct arena *arena, const char *path, struct output_path *target,
                                struct error *error) {
    struct resolution resolution = {0};
    if ((path[0] != '/' && !getcwd(resolution.path, PATH_MAX)) || !resolve(&resolution, path))
        return fail_system(error, STATUS_INVALID, "cannot write %s", path);
    struct stat file;
    bool exists = stat(resolution.path, &file) == 0;
    if (path[strlen(path) - 1] == '/' || (exists && S_ISDIR(file.st_mode)))
        return fail(error, STATUS_INVALID, "%s is a folder; an output needs a file's name", path);
    if (exists && !S_ISREG(file.st_mode))
        return fail(error, STATUS_INVALID, "%s is a pipe or a device, not a regular file", path);
    target->resolved = arena_format(arena, "%s", resolution.path);
    return target->resolved ? STATUS_OK : fail_memory(error);
}

enum status output_paths_add(struct output_paths *targets, struct output_path target,
                             struct error *error) {
    struct arena *arena = targets->arena;
    if (!hash_table_put(&targets->index, arena, target.resolved, targets->count) ||
        !ARRAY_APPEND(arena, targets->files, targets->count, target))
        return fail_memory(error);
    return STATUS_OK;
}

bool output_paths_find(const struct output_paths *targets, const char *resolved, size_t *position) {
    return hash_table_get(&targets->index, resolved, strlen(resolved), position);
}

// Returns the folder in which a run would make its first new name. A run creates the folders of the
// path as it is written, but none behind a link that leads nowhere.
static struct parent_path first_written_folder(const char *path, const char *resolved) {
    struct stat found;
    struct parent_path folder = path_parent(resolved);
    if (stat(folder.text, &found) == 0 || lstat(path, &found) == 0)
        return folder;
    for (folder = path_parent(path);
         lstat(folder.text, &found) != 0 && errno == ENOENT && strcmp(folder.text, ".") != 0;)
        folder = path_parent(folder.text);
    return folder;
}

enum status output_path_check_writable(const char *path, const char *resolved,
                                       struct error *error) {
    struct parent_path folder = first_written_folder(path, resolved);
    if (faccessat(AT_FDCWD, folder.text, W_OK | X_OK, AT_EACCESS) != 0)
        return fail_system(error, STATUS_INVALID, "cannot write %s, because of the folder %s", path,
                           folder.text);
    struct stat parent, old;
    uid_t user = geteuid();
    if (stat(folder.text, &parent) == 0 && (parent.st_mode & S_ISVTX) &&
        stat(resolved, &old) == 0 && user != parent.st_uid && user != old.st_uid &&
        !host_overrides_owners())
        return fail(error, STATUS_INVALID,
                    "cannot write %s: in the sticky folder %s, only a file's owner may replace it",
                    path, folder.text);
    return STATUS_OK;
}

static enum status glob_finds(const char *pattern, struct file_identity wanted, bool *finds,
                              struct error *error) {
    glob_t found = {0};
    int outcome = glob(pattern, GLOB_NOSORT | GLOB_NOESCAPE, NULL, &found);
    for (size_t i = 0; outcome == 0 && i < found.gl_pathc && !*finds; i++) {
        struct file_identity file;
        *finds = file_identify(found.gl_pathv[i], &file) && file_is_same(file, wanted);
    }
    globfree(&found);
    return outcome == GLOB_NOSPACE ? fail_memory(error) : STATUS_OK;
}

// Names that do not exist yet are compared as text, from the last one up. The first folder that
// exists is compared by its inode, since links may lead to it.
static enum status match_upwards(struct arena *arena, const char *path, const char *pattern,
                                 bool *matches, struct error *error) {
    struct file_identity folder;
    do {
        if (fnmatch(path_name(pattern), path_name(path), FNM_PERIOD | FNM_NOESCAPE) != 0)
            return STATUS_OK;
        path = path_folder(arena, path);
        pattern = path_folder(arena, pattern);
        if (!path || !pattern)
            return fail_memory(error);
    } while (!file_identify(path, &folder)); // the root always exists
    return glob_finds(pattern, folder, matches, error);
}

enum status output_path_matches(const struct output_path *target, const char *pattern,
                                bool *matches, struct error *error) {
    struct arena arena = {0};
    *matches = false;
    enum status status = match_upwards(&arena, target->resolved, pattern, matches, error);
    arena_free(&arena);
    return status;
}
