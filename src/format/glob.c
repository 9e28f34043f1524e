#include "format/glob.h"

#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/array.h"
#include "base/path.h"
#include "base/text.h"

static const char wildcards[] = "*?[";

static enum status append(struct path_list *list, struct arena *arena, const char *path,
                          size_t limit, struct error *error) {
    if (list->count == limit)
        return fail(error, STATUS_INVALID, "the dataset passes the limit of %zu files", limit);
    if (!path || !ARRAY_APPEND(arena, list->paths, list->count, path))
        return fail_memory(error);
    return STATUS_OK;
}

static const char *escape(struct arena *arena, const char *name) {
    struct text text = {0};
    for (; *name; name++)
        text_format(&text, strchr(wildcards, *name) ? "[%c]" : "%c", *name);
    const char *copy = text.failed ? NULL : arena_copy_text(arena, text_string(&text), text.length);
    text_free(&text);
    return copy;
}

// Stops the search at a folder that cannot be read: it may hold matches, so a result without them
// would be wrong.
static int must_stop(const char *folder, int cause) {
    (void)folder;
    return cause != ENOENT && cause != ENOTDIR;
}

static int compare_paths(const void *left, const void *right) {
    return text_compare_naturally(*(const char *const *)left, *(const char *const *)right);
}

bool glob_is_pattern(const char *pattern, const char *path) {
    struct stat file;
    return strpbrk(pattern, wildcards) && lstat(path, &file) != 0;
}

const char *glob_join(struct arena *arena, const char *folder, const char *pattern) {
    const char *start = escape(arena, folder);
    return start ? path_join(arena, start, pattern) : NULL;
}

enum status glob_append(struct path_list *list, struct arena *arena, const char *folder,
                        const char *pattern, size_t limit, struct error *error) {
    const char *path = path_join(arena, folder, pattern);
    if (!path || !glob_is_pattern(pattern, path))
        return append(list, arena, path, limit, error);
    if (strstr(pattern, "**"))
        return fail(error, STATUS_INVALID,
                    "'**' in %s does not search subfolders; write '*/' for each level", path);
    const char *escaped = glob_join(arena, folder, pattern);
    if (!escaped || !ARRAY_APPEND(arena, list->globs, list->glob_count, escaped))
        return fail_memory(error);
    glob_t found = {0};
    int outcome = glob(escaped, GLOB_NOSORT | GLOB_NOESCAPE, must_stop, &found);
    enum status status = STATUS_OK;
    list->unmatched = outcome == GLOB_NOMATCH;
    if (list->unmatched)
        status = fail(error, STATUS_INVALID, "no file matches %s", path);
    else if (outcome == GLOB_NOSPACE)
        status = fail_memory(error);
    else if (outcome != 0)
        status = fail_system(error, STATUS_INVALID, "cannot search every folder of %s", path);
    size_t first = list->count;
    for (size_t i = 0; i < found.gl_pathc && status == STATUS_OK; i++)
        status = append(list, arena,
                        arena_copy_text(arena, found.gl_pathv[i], strlen(found.gl_pathv[i])), limit,
                        error);
    globfree(&found);
    if (status == STATUS_OK)
        qsort(list->paths + first, list->count - first, sizeof *list->paths, compare_paths);
    return status;
}
