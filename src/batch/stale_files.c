#include "batch/stale_files.h"

#include <string.h>

#include "base/array.h"
#include "base/system/file_identity.h"

struct stale_note {
    const char *path;         // the path as it is spelled in the job that was to write it
    const char *writer;       // that job; NULL once a later run has written the file
    bool existed;             // an old file was there when the note was made
    struct file_identity old; // that file
};

// This function and the next two return false if memory runs out.
static bool find_or_add(struct stale_files *stale, const char *resolved, size_t *position) {
    struct error error = {0};
    if (output_paths_find(&stale->files, resolved, position))
        return true;
    *position = stale->files.count;
    stale->files.arena = &stale->arena;
    const char *copy = arena_format(&stale->arena, "%s", resolved);
    if (copy && ARRAY_GROW(&stale->arena, stale->notes, *position) &&
        output_paths_add(&stale->files, (struct output_path){copy}, &error) == STATUS_OK)
        return true;
    stale->files = (struct output_paths){0};
    return false;
}

static bool add_file(struct stale_files *stale, const struct point_path *output,
                     const char *writer) {
    size_t position = 0;
    struct file_identity old;
    if (!find_or_add(stale, output->resolved, &position))
        return false;
    struct stale_note *note = &stale->notes[position];
    *note = (struct stale_note){.path = arena_format(&stale->arena, "%s", output->path),
                                .writer = writer,
                                .existed = file_identify(output->resolved, &old)};
    if (!note->path || !note->existed)
        return note->path != NULL;
    note->old = old;
    const char *name = arena_format(&stale->arena, "%s", file_identity_key(old).text);
    return name && hash_table_put(&stale->inodes, &stale->arena, name, position);
}

static bool add_outputs(struct stale_files *stale, const struct point_paths *paths) {
    struct label point = sweep_point_label(&paths->job);
    const char *writer = arena_format(&stale->arena, "%s%s%s", paths->job.path,
                                      point.text[0] ? " at " : "", point.text);
    for (size_t i = 0; writer && i < paths->output_count; i++)
        if (!add_file(stale, &paths->outputs[i], writer))
            return false;
    return writer != NULL;
}

void stale_files_add(struct stale_files *stale, const struct sweep *sweep,
                     const struct point_paths *paths) {
    if (!stale->incomplete && paths->output_count > 0)
        stale->incomplete = !add_outputs(stale, paths);
    for (size_t i = sweep_run_count(sweep); i < sweep->point_count && !stale->incomplete; i++) {
        struct point_paths other;
        struct error error = {0};
        stale->incomplete =
            point_paths_find(sweep, i, &other, &error) != STATUS_OK || !add_outputs(stale, &other);
        point_paths_free(&other);
    }
}

void stale_files_remove(struct stale_files *stale, const struct point_paths *paths) {
    size_t position = 0;
    for (size_t i = 0; i < paths->output_count; i++)
        if (output_paths_find(&stale->files, paths->outputs[i].resolved, &position))
            stale->notes[position].writer = NULL;
}

// Describes the file at `position` if it is still stale. Another process may have written it since.
static struct stale_input look_at(const struct stale_files *stale, size_t position) {
    const struct stale_note *note = &stale->notes[position];
    struct file_identity now;
    bool missing = !file_identify(stale->files.files[position].resolved, &now);
    if (!note->writer || !(missing || (note->existed && file_is_same(now, note->old))))
        return (struct stale_input){0};
    return (struct stale_input){note->path, note->writer, missing};
}

static enum status find_by_path(const struct stale_files *stale, const struct point_path *input,
                                bool only_missing, struct stale_input *found, struct error *error) {
    for (size_t position = 0; !found->path; position++) {
        TRY(point_path_next_match(input, &stale->files, &position, error));
        if (position >= stale->files.count)
            break;
        struct stale_input file = look_at(stale, position);
        if (file.path && (file.missing || !only_missing))
            *found = file;
    }
    return STATUS_OK;
}

static void find_by_inode(const struct stale_files *stale, const struct source *source,
                          struct stale_input *found) {
    for (size_t i = 0; i < source->file_count && !found->path; i++) {
        struct label name = file_identity_key(source->files[i].identity);
        size_t position = 0;
        if (!hash_table_get(&stale->inodes, name.text, strlen(name.text), &position))
            continue;
        struct stale_input file = look_at(stale, position);
        if (file.path && !file.missing)
            *found = (struct stale_input){source->files[i].path, file.writer, false};
    }
}

enum status stale_files_find(const struct stale_files *stale, const struct point_paths *paths,
                             const struct job *job, struct stale_input *found,
                             struct error *error) {
    *found = (struct stale_input){0};
    if (stale->incomplete)
        return fail_memory(error);
    for (size_t i = 0; stale->files.count > 0 && i < job->input_count; i++)
        find_by_inode(stale, job->inputs[i].source, found);
    for (size_t i = 0; i < paths->input_count; i++)
        TRY(find_by_path(stale, &paths->inputs[i], false, found, error));
    return STATUS_OK;
}

enum status stale_files_find_missing(const struct stale_files *stale,
                                     const struct point_paths *paths, const char *dataset,
                                     struct stale_input *found, struct error *error) {
    *found = (struct stale_input){0};
    if (stale->incomplete)
        return fail_memory(error);
    for (size_t i = 0; i < paths->input_count; i++)
        if (strcmp(paths->inputs[i].name, dataset) == 0)
            TRY(find_by_path(stale, &paths->inputs[i], true, found, error));
    return STATUS_OK;
}
