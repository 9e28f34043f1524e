#include "job/schema/destinations.h"

#include <errno.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_LINKS = 40 // as in Linux
};

struct resolution {
    char path[PATH_MAX]; // absolute, without links or dots; "" is the root
    int links;
};

// Like realpath, but for a path whose folders will be created. False, with errno set, if it fails.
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

// A file that exists is known by its inode, and any other by its resolved path.
static const char *identify(struct arena *arena, const struct stat *file) {
    return arena_format(arena, "%ju:%ju", (uintmax_t)file->st_dev, (uintmax_t)file->st_ino);
}

static enum status add(struct destinations *destinations, const char *identity, const char *holder,
                       struct error *error) {
    struct arena *arena = destinations->arena;
    destinations->holders =
        arena_grow(arena, destinations->holders, destinations->count, sizeof(char *));
    if (!identity || !holder || !destinations->holders ||
        !name_index_put(&destinations->index, arena, identity, destinations->count))
        return fail_memory(error);
    destinations->holders[destinations->count++] = holder;
    return STATUS_OK;
}

enum status destinations_add_input(struct destinations *destinations, const struct stat *file,
                                   const char *holder, struct error *error) {
    return add(destinations, identify(destinations->arena, file), holder, error);
}

enum status destinations_add_output(struct destinations *destinations, const char *path,
                                    const char *holder, struct error *error) {
    struct resolution resolution = {0};
    if ((path[0] != '/' && !getcwd(resolution.path, PATH_MAX)) || !resolve(&resolution, path))
        return fail_system(error, STATUS_INVALID, "cannot write %s", path);
    struct stat file;
    bool exists = stat(resolution.path, &file) == 0;
    if (path[strlen(path) - 1] == '/' || (exists && S_ISDIR(file.st_mode)))
        return fail(error, STATUS_INVALID, "%s is a folder; an output needs a file's name", path);
    if (exists && !S_ISREG(file.st_mode))
        return fail(error, STATUS_INVALID, "%s is a pipe or a device, not a regular file", path);
    const char *identity = exists ? identify(destinations->arena, &file)
                                  : arena_format(destinations->arena, "%s", resolution.path);
    size_t taken = 0;
    if (identity && name_index_find(&destinations->index, identity, strlen(identity), &taken))
        return fail(error, STATUS_INVALID, "cannot write %s: it is also %s", path,
                    destinations->holders[taken]);
    return add(destinations, identity, holder, error);
}
