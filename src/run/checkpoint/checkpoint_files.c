#include "run/checkpoint/checkpoint_files.h"

#include <dirent.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/path.h"
#include "run/run.h"
#include "store/hidden_file.h"

#define FOLDER ".resume"
// A checkpoint that nobody has come back for gives up its room after this long.
#define KEPT_SECONDS (30 * 24 * 3600.0)

enum status shelf_locate(struct shelf *shelf, const char *logs, struct label key,
                         struct arena *arena, struct error *error) {
    *shelf = (struct shelf){.key = key, .folder = path_join(arena, logs, FOLDER)};
    const struct {
        const char **path, *suffix;
    } files[] = {{&shelf->progress, "progress"}, {&shelf->arrays, "arrays"},
                 {&shelf->ending, "ending"},     {&shelf->journal, "batch"},
                 {&shelf->temporary, "tmp"},     {&shelf->lock_path, "lock"}};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (!shelf->folder || !(*files[i].path = arena_format(arena, "%s/%s.%s", shelf->folder,
                                                              key.text, files[i].suffix)))
            return fail_memory(error);
    return STATUS_OK;
}

// Nothing is put on the shelf without the lock, whose file stays if its holder is killed.
bool shelf_is_used(const struct shelf *shelf) {
    return access(shelf->progress, F_OK) == 0 || access(shelf->ending, F_OK) == 0 ||
           access(shelf->lock_path, F_OK) == 0;
}

enum status shelf_take(struct shelf *shelf, const char *holder, struct error *error) {
    if (shelf->lock.path)
        return STATUS_OK;
    return lock_take(&shelf->lock, shelf->lock_path, shelf->progress, holder, error);
}

void shelf_release(struct shelf *shelf) {
    if (!shelf->lock.path)
        return;
    unlink(shelf->temporary);
    lock_release(&shelf->lock, false);
    rmdir(shelf->folder);
}

static enum status start_tape(const struct shelf *shelf, struct tape *tape, struct roster *roster,
                              struct arena *arena) {
    tape_match(tape, label_format("gpubatch checkpoint 1"), "another version wrote it");
    tape_match(tape, shelf->key, "it belongs to another run");
    roster_transfer(roster, tape, arena);
    return tape->error.status;
}

enum status shelf_read(const struct shelf *shelf, const char *path, struct tape *tape,
                       struct roster *roster, struct arena *arena) {
    *roster = (struct roster){0};
    TRY(tape_open(tape, path));
    return start_tape(shelf, tape, roster, arena);
}

enum status shelf_write(const struct shelf *shelf, struct tape *tape, struct roster *roster) {
    TRY(tape_create(tape, shelf->temporary));
    return start_tape(shelf, tape, roster, NULL);
}

void shelf_drop_progress(const struct shelf *shelf) {
    unlink(shelf->progress);
    unlink(shelf->arrays);
}

static bool load_roster(const struct shelf *shelf, const char *path, struct roster *roster,
                        struct arena *arena) {
    struct tape tape;
    enum status status = shelf_read(shelf, path, &tape, roster, arena);
    tape_close(&tape);
    return status == STATUS_OK;
}

// An output that another run has is left to that run, which clears up as it takes the lock. So is
// one whose folder is gone.
static enum status clear_outputs(const struct roster *roster, struct arena *arena, int *renamed,
                                 struct error *error) {
    for (size_t i = 0; i < roster->count; i++) {
        struct listed_output *output = &roster->outputs[i];
        struct lock lock = {0};
        struct error taken = {0};
        if (lock_output(&lock, output->target, output->path, CLEANER, arena, &taken) != STATUS_OK)
            continue;
        if (renamed)
            roster_finish(&(struct roster){roster->token, output, 1}, arena, renamed, error);
        bool others_left =
            error->status != STATUS_OK || hidden_files_remove(output->target, roster->token) > 0;
        lock_release(&lock, others_left);
        TRY(error->status);
    }
    return STATUS_OK;
}

void shelf_discard(const struct shelf *shelf) {
    struct arena arena = {0};
    struct roster roster;
    struct error cannot_fail = {0};
    bool listed = load_roster(shelf, shelf->progress, &roster, &arena);
    shelf_drop_progress(shelf);
    if (listed)
        clear_outputs(&roster, &arena, NULL, &cannot_fail);
    arena_free(&arena);
}

enum status shelf_recover(const struct shelf *shelf, int *renamed, struct error *error) {
    if (access(shelf->ending, F_OK) != 0)
        return STATUS_OK;
    // By now a hidden name may be that of an old output, which the checkpoint would write into.
    shelf_drop_progress(shelf);
    struct arena arena = {0};
    struct roster roster;
    if (load_roster(shelf, shelf->ending, &roster, &arena))
        clear_outputs(&roster, &arena, renamed, error);
    arena_free(&arena);
    return error->status;
}

static bool has_expired(const char *path) {
    struct stat about;
    return stat(path, &about) == 0 && difftime(time(NULL), about.st_mtime) > KEPT_SECONDS;
}

// The file that tells what a shelf holds, and how old that is.
static const char *main_file(const struct shelf *shelf) {
    const char *const files[] = {shelf->ending, shelf->progress, shelf->journal};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (access(files[i], F_OK) == 0)
            return files[i];
    return shelf->lock_path;
}

// Does nothing unless `name` is that of its main file, so each shelf has one turn.
static void tidy(struct shelf *shelf, const char *name, void (*notify)(const char *notice)) {
    struct error error = {0};
    const char *path = main_file(shelf);
    bool expired = has_expired(path);
    if (strcmp(path_name(path), name) != 0 || (!expired && path != shelf->ending) ||
        shelf_take(shelf, CLEANER, &error) != STATUS_OK)
        return;
    int renamed = 0;
    if (shelf_recover(shelf, &renamed, &error) != STATUS_OK)
        notify(error.message);
    if (renamed > 0)
        notify(describe_recovery(renamed).text);
    if (expired) {
        shelf_discard(shelf);
        unlink(shelf->ending);
        unlink(shelf->journal);
    }
    shelf_release(shelf);
}

struct label describe_recovery(int renamed) {
    return label_format("published the last %d output%s of a run that was killed among its renames",
                        renamed, renamed == 1 ? "" : "s");
}

void runs_recover(const char *logs, void (*notify)(const char *notice)) {
    struct arena arena = {0};
    const char *path = path_join(&arena, logs, FOLDER);
    DIR *folder = path ? opendir(path) : NULL;
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        const char *suffix = path_extension(entry->d_name);
        struct label key = label_format("%.*s", (int)(suffix - entry->d_name), entry->d_name);
        struct shelf shelf;
        struct error ignored = {0};
        if (shelf_locate(&shelf, logs, key, &arena, &ignored) == STATUS_OK)
            tidy(&shelf, entry->d_name, notify);
    }
    if (folder)
        closedir(folder);
    arena_free(&arena);
}
