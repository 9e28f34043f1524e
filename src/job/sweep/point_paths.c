#include "job/sweep/point_paths.h"

#include <string.h>

#include "base/array.h"
#include "base/path.h"
#include "format/glob.h"
#include "job/schema/loader.h"

static enum status read_glob(struct job_loader *loader, const char *written,
                             struct point_path *found) {
    found->glob = glob_join(loader->arena, loader->folder, written);
    if (!found->glob)
        return fail_memory(loader->error);
    if (strpbrk(written, "*?[") < path_name(written))
        return STATUS_OK;
    struct output_path file = {0};
    TRY(output_path_resolve(loader->arena, found->path, &file, loader->error));
    size_t length = (size_t)(path_name(file.resolved) - file.resolved);
    found->folder = arena_copy_text(loader->arena, file.resolved, length);
    return found->folder ? STATUS_OK : fail_memory(loader->error);
}

static enum status read_path(struct job_loader *loader, const struct item *item, bool is_input,
                             struct point_path *found) {
    const char *written = NULL;
    TRY(field_relative_path(loader, item, &written));
    found->place = item->place;
    found->path = path_join(loader->arena, loader->folder, written);
    if (!found->path)
        return fail_memory(loader->error);
    if (is_input && glob_is_pattern(written, found->path))
        return read_glob(loader, written, found);
    struct output_path target = {0};
    TRY(output_path_resolve(loader->arena, found->path, &target, loader->error));
    found->resolved = target.resolved;
    return STATUS_OK;
}

// Adds the item's path, unless it is invalid. Returns false only if memory runs out.
static bool add_path(struct job_loader *loader, const char *name, const struct item *item,
                     bool is_input, struct point_paths *paths) {
    struct point_path found = {.name = name};
    struct point_path **list = is_input ? &paths->inputs : &paths->outputs;
    size_t *count = is_input ? &paths->input_count : &paths->output_count;
    loader->error->status = STATUS_OK;
    if (read_path(loader, item, is_input, &found) != STATUS_OK)
        return loader->error->status != STATUS_FAILED;
    return ARRAY_APPEND(loader->arena, *list, *count, found);
}

static bool add_entry(struct job_loader *loader, const struct mapping_entry *entry, bool is_input,
                      struct point_paths *paths) {
    const struct item *item = entry->value;
    if (!is_input && item->kind == ITEM_TEXT && strcmp(item->text, "print") == 0)
        return true;
    item = item->kind == ITEM_MAPPING ? mapping_get(item, "path") : item;
    if (!item || item->kind != ITEM_LIST)
        return !item || add_path(loader, entry->key, item, is_input, paths);
    for (size_t i = 0; is_input && i < item->count; i++)
        if (!add_path(loader, entry->key, item->items[i], is_input, paths))
            return false;
    return true;
}

static bool add_section(struct job_loader *loader, bool is_input, struct point_paths *paths) {
    const struct item *section = mapping_get(loader->root, is_input ? "datasets" : "outputs");
    for (size_t i = 0; section && section->kind == ITEM_MAPPING && i < section->count; i++)
        if (!add_entry(loader, &section->entries[i], is_input, paths))
            return false;
    return true;
}

enum status point_paths_find(const struct sweep *sweep, size_t point, struct point_paths *paths,
                             struct error *error) {
    *paths = (struct point_paths){0};
    struct error passed_over = {0};
    struct job_loader loader = schema_start_loader(&paths->job, sweep, &passed_over);
    if (!loader.root)
        return STATUS_OK;
    struct param_choices choices = {.overrides = sweep->overrides,
                                    .override_count = sweep->override_count,
                                    .sweep = sweep,
                                    .point = point};
    if (schema_load_params(&loader, &choices) == STATUS_FAILED)
        return fail_memory(error);
    // Params that were only declared have no value that a path could take.
    for (size_t i = 0; !paths->job.params && i < loader.definition_count; i++)
        loader.definitions[i].item = NULL;
    bool added = add_section(&loader, true, paths) && add_section(&loader, false, paths);
    return added ? STATUS_OK : fail_memory(error);
}

void point_paths_free(struct point_paths *paths) {
    job_close(&paths->job);
}

enum status point_path_next_match(const struct point_path *input, const struct output_paths *files,
                                  size_t *position, struct error *error) {
    if (input->resolved) {
        size_t found = 0;
        bool ahead = output_paths_find(files, input->resolved, &found) && found >= *position;
        *position = ahead ? found : files->count;
        return STATUS_OK;
    }
    // A match asks the file system, which is too slow for every pair of 10,000 points. So files in
    // other folders are skipped first.
    size_t length = input->folder ? strlen(input->folder) : 0;
    for (bool matches = false; *position < files->count; ++*position) {
        const struct output_path *file = &files->files[*position];
        if (input->folder && (strncmp(file->resolved, input->folder, length) != 0 ||
                              strchr(file->resolved + length, '/')))
            continue;
        TRY(output_path_matches(file, input->glob, &matches, error));
        if (matches)
            break;
    }
    return STATUS_OK;
}
