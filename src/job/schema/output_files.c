#include "job/schema/output_files.h"

#include <ctype.h>
#include <string.h>
#include <unistr.h>

#include "base/array.h"

// This is past any disk, and far enough below 2^63 that no writer's offsets overflow.
#define MAX_FILE_BYTES (INT64_C(1) << 60)

struct file_notes {
    const struct mapping_entry *first_output;
    struct hash_table keys; // maps each key to the line that gave it
    int64_t bytes;
};

static enum status add_file(struct output_files *files, const struct mapping_entry *output,
                            struct job_file file, struct output_path target) {
    struct job_loader *loader = files->loader;
    struct job *job = loader->job;
    if (!ARRAY_GROW(loader->arena, job->files, job->file_count) ||
        !ARRAY_GROW(loader->arena, files->notes, job->file_count))
        return fail_memory(loader->error);
    files->notes[job->file_count] = (struct file_notes){.first_output = output};
    job->files[job->file_count++] = file;
    TRY(output_paths_add(&files->targets, target, loader->error));
    return output_aliases_add(&files->aliases, &files->targets, job->file_count - 1, loader->error);
}

// Sets `position` to that of the job's file that would replace `path`, or else to their count.
static enum status find_file(struct output_files *files, const char *path, size_t *position) {
    struct file_identity file;
    if (output_paths_find(&files->targets, path, position))
        return STATUS_OK;
    *position = files->targets.count;
    if (!file_identify(path, &file))
        return STATUS_OK;
    return output_aliases_find(&files->aliases, &files->targets, path, file, position,
                               files->loader->error);
}

static enum status find_or_add(struct output_files *files, const struct mapping_entry *output,
                               struct job_file file, size_t *position) {
    const struct job *job = files->loader->job;
    struct error *error = files->loader->error;
    struct output_path target = {0};
    TRY(output_path_resolve(files->loader->arena, file.path, &target, error));
    file.resolved = target.resolved;
    TRY(writer_for_path(file.path, &file.writer, error));
    TRY(find_file(files, target.resolved, position));
    if (*position == job->file_count)
        return add_file(files, output, file, target);
    // Outputs may share a file that has keys.
    if (writer_takes_key(file.writer, &writer_array_key) &&
        file.writer == job->files[*position].writer)
        return STATUS_OK;
    const struct mapping_entry *first = files->notes[*position].first_output;
    return fail(error, STATUS_INVALID, "cannot write %s: it is also the output '%s', on line %d%s",
                file.path, first->key, first->place.line,
                writer_takes_key(file.writer, &writer_columns_key)
                    ? "; list both under 'columns' in one output"
                    : "");
}

enum status output_files_open(struct output_files *files, const struct mapping_entry *output,
                              const struct item *path, size_t *file) {
    struct job_file wanted = {.place = path->place};
    TRY(field_path(files->loader, path, &wanted.path));
    find_or_add(files, output, wanted, file);
    return error_locate(files->loader->error, path->place);
}

// Fails unless a key is UTF-8 without control characters. A param from the command line may hold
// any bytes.
static enum status check_spelling(const char *key, const char *noun, struct error *error) {
    if (!key[0])
        return fail(error, STATUS_INVALID, "the %s is empty", noun);
    for (const char *at = key; *at; at++)
        if (iscntrl((unsigned char)*at))
            return fail(error, STATUS_INVALID,
                        "a %s cannot hold a tab, a line break or another control character", noun);
    if (u8_check((const uint8_t *)key, strlen(key)))
        return fail(error, STATUS_INVALID, "the %s is not UTF-8", noun);
    return STATUS_OK;
}

static enum status claim_key(struct output_files *files, size_t position, const char *key,
                             int line) {
    struct job_loader *loader = files->loader;
    const struct job_file *file = &loader->job->files[position];
    struct hash_table *keys = &files->notes[position].keys;
    const char *noun = writer_takes_key(file->writer, &writer_columns_key) ? "heading" : "key";
    TRY(check_spelling(key, noun, loader->error));
    size_t first_line = 0;
    if (hash_table_get(keys, key, strlen(key), &first_line))
        return fail(loader->error, STATUS_INVALID, "%s already has the %s '%s', from line %zu",
                    file->path, noun, key, first_line);
    return hash_table_put(keys, loader->arena, key, (size_t)line) ? STATUS_OK
                                                                  : fail_memory(loader->error);
}

enum status output_files_add(struct output_files *files, size_t position, const char *key,
                             struct job_output *output) {
    struct job_loader *loader = files->loader;
    struct job_file *file = &loader->job->files[position];
    TRY(claim_key(files, position, key, output->place.line));
    struct written_array array = {.key = key,
                                  .dtype = output->node->dtype,
                                  .shape = output->shape,
                                  .is_selection = output->is_selection};
    files->notes[position].bytes += writer_array_bytes(&array);
    if (files->notes[position].bytes > MAX_FILE_BYTES)
        return fail(loader->error, STATUS_INVALID, "%s would pass the limit of 2^60 bytes",
                    file->path);
    if (!ARRAY_GROW(loader->arena, file->arrays, file->array_count))
        return fail_memory(loader->error);
    output->path = file->path;
    output->file = position;
    output->array = file->array_count;
    file->arrays[file->array_count++] = array;
    // The format is asked now whether it can hold this array, so that no run is wasted.
    return file->writer->check ? file->writer->check(file->arrays, output->array, loader->error)
                               : STATUS_OK;
}

static enum status check_not_input(struct output_files *files, const struct job_input *input) {
    const struct job *job = files->loader->job;
    size_t taken = 0;
    for (size_t i = 0; i < input->source->file_count; i++) {
        const struct input_file *file = &input->source->files[i];
        TRY(output_aliases_find(&files->aliases, &files->targets, file->path, file->identity,
                                &taken, files->loader->error));
        if (taken < job->file_count)
            return fail_at(files->loader->error, job->files[taken].place,
                           "cannot write %s: it is also the input '%s'", job->files[taken].path,
                           input->name);
    }
    return STATUS_OK;
}

static enum status check_not_matched(const struct output_files *files,
                                     const struct job_input *input, const char *pattern) {
    const struct job *job = files->loader->job;
    struct error *error = files->loader->error;
    for (size_t i = 0; i < job->file_count; i++) {
        bool matches = false;
        TRY(output_path_matches(&files->targets.files[i], pattern, &matches, error));
        if (matches)
            return fail_at(error, job->files[i].place,
                           "cannot write %s: it matches %s, so the next run would read it as part "
                           "of '%s'; choose another folder or name",
                           job->files[i].path, pattern, input->name);
    }
    return STATUS_OK;
}

enum status output_files_check_inputs(struct output_files *files) {
    const struct job *job = files->loader->job;
    size_t taken = 0;
    TRY(find_file(files, job->path, &taken));
    if (taken < job->file_count)
        return fail_at(files->loader->error, job->files[taken].place,
                       "cannot write %s: it is also the job file", job->files[taken].path);
    for (size_t i = 0; i < job->input_count; i++) {
        const struct job_input *input = &job->inputs[i];
        TRY(check_not_input(files, input));
        for (size_t j = 0; j < input->glob_count; j++)
            TRY(check_not_matched(files, input, input->globs[j]));
    }
    return STATUS_OK;
}
