#include "store/publisher.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "store/hidden_file.h"

enum status publisher_start(struct publisher *publisher, const struct job *job, size_t file_count,
                            const char *id, struct arena *arena, struct error *error) {
    struct manifest_entry *entries = arena_allocate(arena, file_count, sizeof *entries);
    publisher->arena = arena;
    publisher->files = job->files;
    publisher->holder = arena_format(arena, "run %s of %s", id ? id : "", job->path);
    publisher->locks = arena_allocate(arena, file_count, sizeof *publisher->locks);
    if (!entries || !publisher->holder || !publisher->locks)
        return fail_memory(error);
    for (size_t i = 0; i < file_count; i++)
        entries[i] =
            (struct manifest_entry){.target = job->files[i].resolved, .path = job->files[i].path};
    publisher->manifest = (struct output_manifest){.outputs = entries, .count = file_count};
    return STATUS_OK;
}

enum status publisher_lock(struct publisher *publisher, struct error *error) {
    for (size_t i = 0; i < publisher->manifest.count; i++) {
        const struct manifest_entry *output = &publisher->manifest.outputs[i];
        if (publisher->locks[i].path)
            continue;
        // The folders are those of the path as written. Those behind a link that leads nowhere are
        // not created, because a disk may not be mounted there.
        TRY(file_make_folders(path_parent(output->path).text, error));
        if (access(output->target, F_OK) != 0 && errno == ENAMETOOLONG)
            return fail_system(error, STATUS_FAILED, "cannot create %s", output->path);
        // Until a file exists, nothing else shows that two paths are aliases of one name.
        size_t same = lock_find_output(publisher->locks, i, output->target);
        if (same < i)
            return fail_at(error, publisher->files[i].place,
                           "cannot write %s: it is the same file as %s", output->path,
                           publisher->files[same].path);
        TRY(lock_output(&publisher->locks[i], output->target, output->path, publisher->holder,
                        publisher->arena, error));
    }
    return STATUS_OK;
}

// All locks come first: only a run that has all its outputs may cost another its checkpoint.
enum status publisher_claim(struct publisher *publisher, uint64_t token, struct error *error) {
    publisher->manifest.token = token;
    TRY(publisher_lock(publisher, error));
    for (size_t i = 0; i < publisher->manifest.count; i++) {
        if (publisher->locks[i].was_left)
            hidden_files_remove_others(publisher->manifest.outputs[i].target, token);
        publisher->locks[i].was_left = false;
    }
    return STATUS_OK;
}

void publisher_remove_hidden(const struct publisher *publisher) {
    for (size_t i = 0; i < publisher->manifest.count; i++)
        hidden_files_remove(publisher->manifest.outputs[i].target, publisher->manifest.token);
}

void publisher_unlock(struct publisher *publisher, bool keeps_hidden) {
    for (size_t i = 0; i < publisher->manifest.count; i++)
        lock_release(&publisher->locks[i], keeps_hidden || publisher->locks[i].was_left);
}

void publisher_abandon(const struct publisher *publisher) {
    for (size_t i = 0; i < publisher->manifest.count; i++)
        lock_abandon(&publisher->locks[i]);
}
