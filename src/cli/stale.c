#include "cli/stale.h"

// By path as well as inode: a later job may replace the file, and its inode may be used again.
struct stale_file {
    const char *path, *writer;
    struct stat old;
};

void stale_files_add(struct stale_files *stale, const struct job *job) {
    for (size_t i = 0; i < job->file_count && !stale->incomplete; i++) {
        struct stale_file file = {0};
        if (stat(job->files[i].resolved, &file.old) != 0)
            continue;
        file.path = arena_format(&stale->arena, "%s", job->files[i].resolved);
        file.writer = arena_format(&stale->arena, "%s", job->path);
        stale->files = arena_grow(&stale->arena, stale->files, stale->count, sizeof file);
        stale->incomplete = !file.path || !file.writer || !stale->files;
        if (!stale->incomplete)
            stale->files[stale->count++] = file;
    }
}

static bool is_same(const struct stat *old, dev_t device, ino_t inode) {
    return old->st_dev == device && old->st_ino == inode;
}

static enum status check_source(const struct stale_file *file, const struct source *source,
                                struct error *error) {
    for (size_t i = 0; i < source->file_count; i++)
        if (is_same(&file->old, source->files[i].device, source->files[i].inode))
            return fail(error, STATUS_FAILED, "skipped: %s is old, because %s did not write it",
                        source->files[i].path, file->writer);
    return STATUS_OK;
}

enum status stale_files_check(const struct stale_files *stale, const struct job *job,
                              struct error *error) {
    if (stale->incomplete)
        return fail_memory(error);
    for (size_t i = 0; i < stale->count; i++) {
        const struct stale_file *file = &stale->files[i];
        struct stat now;
        if (stat(file->path, &now) != 0 || !is_same(&file->old, now.st_dev, now.st_ino))
            continue;
        for (size_t input = 0; input < job->input_count; input++)
            if (check_source(file, job->inputs[input].source, error) != STATUS_OK)
                return error_locate(error, (struct place){.file = job->path});
    }
    return STATUS_OK;
}
