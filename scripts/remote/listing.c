#include "listing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/path.h"
#include "format/glob.h"
#include "format/joined.h"
#include "job/schema/kernel_source.h"
#include "job/schema/loader.h"

void print_entry(struct listing *listing, const char *kind, const char *value) {
    struct text entry = {0};
    size_t position = 0;
    text_format(&entry, "%s %s", kind, value ? value : "");
    if (!value || entry.failed) {
        fail_memory(listing->error);
    } else if (!hash_table_get(&listing->printed, entry.data, entry.length, &position)) {
        const char *copy = arena_copy_text(&listing->arena, entry.data, entry.length);
        if (!copy || !hash_table_put(&listing->printed, &listing->arena, copy, 0))
            fail_memory(listing->error);
        printf("%s%c", entry.data, '\0');
    }
    text_free(&entry);
}

// By its spelling alone: the server's copy has folders where this machine has links.
static const char *make_absolute(struct arena *arena, const char *folder, const char *path) {
    char *joined = arena_format(arena, "%s/%s", folder, path), *end = joined;
    for (const char *name = joined; name && *name;) {
        name += strspn(name, "/");
        size_t length = strcspn(name, "/");
        if (length == 2 && strncmp(name, "..", 2) == 0) {
            while (end > joined && *--end != '/')
                continue;
        } else if (length > 1 || (length == 1 && *name != '.')) {
            *end++ = '/';
            end = (char *)memmove(end, name, length) + length;
        }
        name += length;
    }
    if (joined)
        *end = '\0';
    return joined;
}

static void list_input(struct listing *listing, struct arena *arena, const char *path) {
    if (path[0] == '/')
        return;
    const char *absolute = make_absolute(arena, listing->working_folder, path);
    struct stat named, spelt;
    bool exists = stat(path, &named) == 0 && S_ISREG(named.st_mode);
    if (exists && absolute &&
        (stat(absolute, &spelt) != 0 || spelt.st_ino != named.st_ino ||
         spelt.st_dev != named.st_dev))
        fail(listing->error, STATUS_INVALID,
             "%s has '..' after a symbolic link, which would lead elsewhere on the server", path);
    print_entry(listing, exists ? "input" : "missing", absolute);
}

// A run reports the job's mistakes better, and with a record. Only a failure of the machine counts.
static void forgive(struct listing *listing, struct job_loader *loader) {
    if (loader->error->status == STATUS_FAILED && listing->error->status == STATUS_OK)
        *listing->error = *loader->error;
    *loader->error = (struct error){0};
}

// NULL for an absolute path, which is the server's own.
static const char *relative_path(struct listing *listing, struct job_loader *loader,
                                 const struct item *item) {
    const char *path = NULL;
    bool is_relative =
        item && field_relative_path(loader, item, &path) == STATUS_OK && path[0] != '/';
    forgive(listing, loader);
    return is_relative ? path : NULL;
}

static bool looks_like_hdf5(const char *path) {
    static const char *const extensions[] = {".h5", ".hdf5", ".hdf", ".he5", ".nxs", ".nx"};
    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        if (strcasecmp(path_extension(path), extensions[i]) == 0)
            return true;
    return false;
}

// Returns whether the files may refer to others.
static bool list_pattern(struct listing *listing, struct job_loader *loader,
                         const struct item *item) {
    const char *pattern = relative_path(listing, loader, item);
    struct path_list found = {0};
    if (!pattern)
        return false;
    glob_append(&found, loader->arena, loader->folder, pattern, MAX_JOINED_FILES, loader->error);
    forgive(listing, loader);
    if (found.count == 0) {
        const char *path = path_join(loader->arena, loader->folder, pattern);
        print_entry(listing, "missing",
                    path ? make_absolute(loader->arena, listing->working_folder, path) : NULL);
        return false;
    }
    if (found.glob_count)
        print_entry(listing, "glob", found.globs[0]);
    for (size_t i = 0; i < found.count; i++)
        list_input(listing, loader->arena, found.paths[i]);
    return looks_like_hdf5(found.paths[0]);
}

// libhdf5 puts the working folder before a relative link.
static const char *as_linked(const struct listing *listing, const char *path) {
    size_t length = strlen(listing->working_folder);
    bool is_relative = strncmp(path, listing->working_folder, length) == 0 && path[length] == '/';
    return is_relative ? path + length + 1 : path;
}

static void list_dataset(struct listing *listing, struct job_loader *loader,
                         struct definition *dataset) {
    const struct item *item = dataset->item;
    const struct item *paths = item->kind == ITEM_MAPPING ? mapping_get(item, "path") : item;
    bool is_list = paths && paths->kind == ITEM_LIST, may_link = false;
    for (size_t i = 0; i < (is_list ? paths->count : 1); i++)
        may_link |= list_pattern(listing, loader, is_list ? paths->items[i] : paths);
    loader->builder.step = dataset->name;
    if (may_link && schema_load_file_dataset(loader, dataset) == STATUS_OK) {
        const struct source *source = loader->job->inputs[loader->job->input_count - 1].source;
        for (size_t i = 0; i < source->file_count; i++)
            list_input(listing, loader->arena, as_linked(listing, source->files[i].path));
    }
    forgive(listing, loader);
}

static void list_kernel(struct listing *listing, struct job_loader *loader,
                        const struct item *kernel, enum user_side side) {
    const struct item *item = mapping_get(kernel, side == USER_CUDA ? "cuda" : "cpu");
    const char *path = NULL;
    struct user_source source = {0};
    if (relative_path(listing, loader, item) && field_path(loader, item, &path) == STATUS_OK) {
        list_input(listing, loader->arena, path);
        kernel_source_read(loader->arena, path, side, &source, loader->error);
    }
    for (size_t i = 0; i < source.file_count; i++)
        list_input(listing, loader->arena, source.files[i].path);
    forgive(listing, loader);
}

static void list_output(struct listing *listing, struct job_loader *loader,
                        const struct item *output) {
    const struct item *item = output->kind == ITEM_MAPPING ? mapping_get(output, "path") : output;
    const char *path = NULL;
    if (relative_path(listing, loader, item) && field_path(loader, item, &path) == STATUS_OK)
        print_entry(listing, "output", make_absolute(loader->arena, listing->working_folder, path));
    forgive(listing, loader);
}

// Empty unless the job has it as a mapping.
static const struct item *section_of(const struct job_loader *loader, const char *key) {
    static const struct item empty = {.kind = ITEM_NULL};
    const struct item *section = mapping_get(loader->root, key);
    return section && section->kind == ITEM_MAPPING ? section : &empty;
}

static void list_point(struct listing *listing, const struct sweep *sweep, size_t point) {
    struct job job = {0};
    struct error mistake = {0};
    struct job_loader loader = schema_start_loader(&job, sweep, &mistake);
    struct param_choices choices = {.overrides = sweep->overrides,
                                    .override_count = sweep->override_count,
                                    .sweep = sweep,
                                    .point = point};
    if (schema_load_params(&loader, &choices) == STATUS_OK &&
        definition_declare_section(&loader, DEFINITION_DATASET) == STATUS_OK) {
        for (size_t i = 0; i < loader.definition_count; i++)
            if (loader.definitions[i].kind == DEFINITION_DATASET)
                list_dataset(listing, &loader, &loader.definitions[i]);
        const struct item *kernels = section_of(&loader, "kernels");
        for (size_t i = 0; i < kernels->count; i++) {
            list_kernel(listing, &loader, kernels->entries[i].value, USER_CUDA);
            list_kernel(listing, &loader, kernels->entries[i].value, USER_CPU);
        }
        const struct item *outputs = section_of(&loader, "outputs");
        for (size_t i = 0; i < outputs->count; i++)
            list_output(listing, &loader, outputs->entries[i].value);
    }
    forgive(listing, &loader);
    job_close(&job);
}

static bool finds_files_here(struct listing *listing, struct job_loader *loader,
                             const struct item *glob) {
    const char *pattern = relative_path(listing, loader, glob);
    struct path_list found = {0};
    if (pattern)
        glob_append(&found, loader->arena, loader->folder, pattern, SIZE_MAX, loader->error);
    forgive(listing, loader);
    return found.count > 0;
}

// An axis whose files are only on the server gets the one value "/*". As a path that is the
// server's own, and as a stem it makes "dark/${capture.stem}.npy" find all that may be needed.
static void stand_in_for_globs(struct listing *listing, struct sweep *sweep) {
    struct job job = {0};
    struct error mistake = {0};
    struct job_loader loader = schema_start_loader(&job, sweep, &mistake);
    const struct item *axes = section_of(&loader, "sweep");
    size_t count = 0, given = sweep->override_count;
    const char **overrides = arena_allocate(&sweep->arena, axes->count + given + 1, sizeof(char *));
    struct param_choices choices = {.overrides = sweep->overrides, .override_count = given};
    if (!overrides) {
        fail_memory(&mistake);
    } else if (schema_load_params(&loader, &choices) == STATUS_OK) {
        for (size_t i = 0; i < axes->count; i++) {
            const struct item *glob = mapping_get(axes->entries[i].value, "glob");
            if (!glob || finds_files_here(listing, &loader, glob))
                continue;
            overrides[count] = arena_format(&sweep->arena, "%s=/*", axes->entries[i].key);
            if (overrides[count])
                count++;
            else
                fail_memory(listing->error);
        }
        for (size_t i = 0; i < given; i++) // later ones win
            overrides[count++] = sweep->overrides[i];
        sweep->overrides = overrides;
        sweep->override_count = count;
    }
    forgive(listing, &loader);
    job_close(&job);
}

static void list_axis(struct listing *listing, struct sweep *sweep, const struct sweep_axis *axis) {
    if (!axis->glob || axis->glob[0] == '/')
        return;
    print_entry(listing, "glob", axis->glob);
    for (size_t i = 0; i < axis->count; i++) {
        const char *path = path_join(&sweep->arena, sweep->folder, axis->values[i]->text);
        if (path)
            list_input(listing, &sweep->arena, path);
        else
            fail_memory(listing->error);
    }
}

static void list_job(struct listing *listing, const char *path) {
    struct sweep sweep = {.overrides = listing->options->overrides,
                          .override_count = listing->options->override_count};
    list_input(listing, &sweep.arena, path);
    if (sweep_read(&sweep, path, NULL) == STATUS_OK) {
        stand_in_for_globs(listing, &sweep);
        sweep_find_points(&sweep, NULL);
    }
    if (sweep.error.status == STATUS_FAILED)
        *listing->error = sweep.error;
    for (size_t i = 0; sweep.error.status == STATUS_OK && i < sweep.axis_count; i++)
        list_axis(listing, &sweep, &sweep.axes[i]);
    for (size_t i = 0; sweep.error.status == STATUS_OK && i < sweep.point_count; i++)
        list_point(listing, &sweep, i);
    arena_free(&sweep.arena);
}

static int compare_paths(const void *left, const void *right) {
    return text_compare_naturally(*(const char *const *)left, *(const char *const *)right);
}

void list_jobs(struct listing *listing, const char *path) {
    static const char *const patterns[] = {"*.[yY][aA][mM][lL]", "*.[yY][mM][lL]"};
    struct stat about;
    if (stat(path, &about) != 0 || !S_ISDIR(about.st_mode)) {
        list_job(listing, path);
        return;
    }
    struct path_list jobs = {0};
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        struct error search = {0};
        if (glob_append(&jobs, &listing->arena, path, patterns[i], SIZE_MAX, &search) ==
            STATUS_FAILED)
            *listing->error = search;
    }
    if (jobs.count == 0) {
        fail(listing->error, STATUS_INVALID, "the folder %s has no .yaml or .yml file", path);
        return;
    }
    qsort(jobs.paths, jobs.count, sizeof *jobs.paths, compare_paths);
    for (size_t i = 0; i < jobs.glob_count; i++)
        print_entry(listing, "glob", jobs.globs[i]);
    for (size_t i = 0; i < jobs.count; i++)
        list_job(listing, jobs.paths[i]);
}
