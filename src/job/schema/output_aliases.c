#include "job/schema/output_aliases.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <unicase.h>

#include "base/path.h"

static bool equal_but_for_case(const char *a, const char *b) {
    int order = 0;
    return u8_casecmp((const uint8_t *)a, strlen(a), (const uint8_t *)b, strlen(b), NULL,
                      UNINORM_NFD, &order) == 0 &&
           order == 0;
}

static bool lists(DIR *folder, const char *name) {
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (strcmp(entry->d_name, name) == 0)
            return true;
    return false;
}

// Returns the name of a file that exists as its folder spells it, until the folder is closed.
static const char *listed_name(DIR *folder, const char *name) {
    if (!folder || lists(folder, name))
        return name;
    rewinddir(folder);
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (equal_but_for_case(entry->d_name, name))
            return entry->d_name;
    return name;
}

// Returns a key that is equal for all aliases of a resolved path, or NULL if memory runs out.
static const char *name_key(struct arena *arena, const char *resolved) {
    struct parent_path parent = path_parent(resolved);
    struct file_identity identity;
    file_identify(parent.text, &identity);
    DIR *folder = opendir(parent.text);
    const char *key = arena_format(arena, "%s/%s", file_identity_key(identity).text,
                                   listed_name(folder, path_name(resolved)));
    if (folder)
        closedir(folder);
    return key;
}

static enum status put(struct hash_table *table, struct arena *arena, const char *key,
                       size_t position, struct error *error) {
    return key && hash_table_put(table, arena, key, position) ? STATUS_OK : fail_memory(error);
}

static enum status add_name(struct output_aliases *aliases, const struct output_paths *outputs,
                            size_t position, struct error *error) {
    const char *key = name_key(outputs->arena, outputs->files[position].resolved);
    return put(&aliases->names, outputs->arena, key, position, error);
}

static bool find_first_link(const struct output_aliases *aliases, struct file_identity file,
                            size_t *position) {
    struct label key = file_identity_key(file);
    return hash_table_get(&aliases->files, key.text, strlen(key.text), position);
}

// A name's key costs a listing of its folder, so the first link of a file gets one only on demand.
enum status output_aliases_add(struct output_aliases *aliases, const struct output_paths *outputs,
                               size_t position, struct error *error) {
    struct file_identity file;
    size_t first = 0;
    if (!file_identify(outputs->files[position].resolved, &file))
        return STATUS_OK;
    if (find_first_link(aliases, file, &first))
        return add_name(aliases, outputs, position, error);
    const char *key = arena_format(outputs->arena, "%s", file_identity_key(file).text);
    return put(&aliases->files, outputs->arena, key, position, error);
}

enum status output_aliases_find(struct output_aliases *aliases, const struct output_paths *outputs,
                                const char *path, struct file_identity file, size_t *position,
                                struct error *error) {
    if (!find_first_link(aliases, file, position)) {
        *position = outputs->count;
        return STATUS_OK;
    }
    char resolved[PATH_MAX];
    struct stat status;
    if (!realpath(path, resolved) || stat(resolved, &status) != 0 || status.st_nlink == 1)
        return STATUS_OK;
    TRY(add_name(aliases, outputs, *position, error));
    const char *key = name_key(outputs->arena, resolved);
    if (!key)
        return fail_memory(error);
    if (!hash_table_get(&aliases->names, key, strlen(key), position))
        *position = outputs->count;
    return STATUS_OK;
}
