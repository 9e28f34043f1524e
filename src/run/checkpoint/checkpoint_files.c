#include "run/checkpoint/checkpoint_files.h"

#include <dirent.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/path.h"
#include "base/threads/shutdown.h"
#include "store/arrays/scratch_array.h"
#include "store/hidden_file.h"

#define FOLDER ".resume"
#define SIGNATURE UINT64_C(0x6863746162757067) // "gpubatch", little-endian
#define FORMAT_1_SIGNATURE UINT64_C(0xe217afd111a7bcf2)
// A checkpoint that nobody has come back for gives up its room after this long.
#define KEPT_SECONDS (30 * 24 * 3600.0)

enum status checkpoint_files_locate(struct checkpoint_files *files, const char *logs,
                                    struct label key, struct arena *arena, struct error *error) {
    *files = (struct checkpoint_files){.key = key, .folder = path_join(arena, logs, FOLDER)};
    const struct {
        const char **path, *suffix;
    } names[] = {{&files->progress, "progress"}, {&files->arrays, "arrays"},
                 {&files->scratch, "scratch"},   {&files->commit_record, "ending"},
                 {&files->journal, "batch"},     {&files->temporary, "tmp"},
                 {&files->lock_path, "lock"}};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!files->folder || !(*names[i].path = arena_format(arena, "%s/%s.%s", files->folder,
                                                              key.text, names[i].suffix)))
            return fail_memory(error);
    return STATUS_OK;
}

// Nothing is written without the lock, whose file stays if its holder is killed.
bool checkpoint_files_exist(const struct checkpoint_files *files) {
    return access(files->progress, F_OK) == 0 || access(files->commit_record, F_OK) == 0 ||
           access(files->lock_path, F_OK) == 0;
}

enum status checkpoint_files_lock(struct checkpoint_files *files, const char *holder,
                                  struct error *error) {
    if (files->lock.path)
        return STATUS_OK;
    return lock_take(&files->lock, files->lock_path, files->progress, holder, error);
}

void checkpoint_files_unlock(struct checkpoint_files *files) {
    if (!files->lock.path)
        return;
    unlink(files->temporary);
    lock_release(&files->lock, false);
    rmdir(files->folder);
}

// Serializes what all formats begin with, and returns the file's format. Format 1 has a signature
// of its own, and no number.
static uint32_t serialize_beginning(const struct checkpoint_files *files,
                                    struct serializer *serializer, struct output_manifest *manifest,
                                    struct arena *arena) {
    uint64_t signature = SIGNATURE;
    uint32_t format = CHECKPOINT_FORMAT;
    serialize_bytes(serializer, &signature, sizeof signature);
    if (signature == SIGNATURE)
        serialize_bytes(serializer, &format, sizeof format);
    else if (signature == FORMAT_1_SIGNATURE)
        format = 1;
    else
        fail(&serializer->error, STATUS_FAILED, "%s is no checkpoint", serializer->path);
    serialize_match(serializer, files->key, "it belongs to another run");
    output_manifest_serialize(manifest, serializer, arena);
    return format;
}

enum status checkpoint_files_read(const struct checkpoint_files *files, const char *path,
                                  struct serializer *serializer, struct output_manifest *manifest,
                                  struct arena *arena) {
    *manifest = (struct output_manifest){0};
    TRY(serializer_open(serializer, path));
    uint32_t format = serialize_beginning(files, serializer, manifest, arena);
    if (format != CHECKPOINT_FORMAT)
        fail(&serializer->error, STATUS_FAILED,
             "another version wrote it, in format %" PRIu32 "; this one reads format %d", format,
             CHECKPOINT_FORMAT);
    return serializer->error.status;
}

enum status checkpoint_files_write(const struct checkpoint_files *files,
                                   struct serializer *serializer,
                                   struct output_manifest *manifest) {
    TRY(serializer_create(serializer, files->temporary));
    serialize_beginning(files, serializer, manifest, NULL);
    return serializer->error.status;
}

enum status checkpoint_files_note_scratch(const struct checkpoint_files *files, const char *target,
                                          struct error *error) {
    if (symlink(target, files->scratch) != 0)
        return fail_system(error, STATUS_FAILED, "cannot create %s", files->scratch);
    return STATUS_OK;
}

// Returns false, with errno set, if there is no link.
static bool read_scratch_link(const struct checkpoint_files *files, char target[PATH_MAX]) {
    ssize_t length = readlink(files->scratch, target, PATH_MAX - 1);
    target[length > 0 ? length : 0] = '\0';
    return length > 0;
}

enum status checkpoint_files_find_scratch(const struct checkpoint_files *files, const char **target,
                                          struct arena *arena, struct error *error) {
    char found[PATH_MAX];
    if (!read_scratch_link(files, found))
        return fail_system(error, STATUS_FAILED, "cannot read %s", files->scratch);
    *target = arena_format(arena, "%s", found);
    return *target ? STATUS_OK : fail_memory(error);
}

void checkpoint_files_drop_progress(const struct checkpoint_files *files) {
    unlink(files->progress);
    unlink(files->arrays);
    char target[PATH_MAX];
    if (read_scratch_link(files, target)) {
        scratch_remove_all(target);
        unlink(files->scratch);
    }
}

// Reads the manifest of a file in any format. Returns false if it cannot be read.
static bool load_manifest(const struct checkpoint_files *files, const char *path,
                          struct output_manifest *manifest, struct arena *arena) {
    struct serializer serializer;
    *manifest = (struct output_manifest){0};
    if (serializer_open(&serializer, path) == STATUS_OK)
        serialize_beginning(files, &serializer, manifest, arena);
    serializer_close(&serializer);
    return serializer.error.status == STATUS_OK;
}

// Removes a run's hidden files. With `renamed`, it first does the renames that are left. An output
// that another run has locked is skipped, since that run clears up as it takes the lock. So is one
// whose folder is gone.
static enum status clear_outputs(const struct output_manifest *manifest, struct arena *arena,
                                 int *renamed, struct error *error) {
    for (size_t i = 0; i < manifest->count; i++) {
        struct manifest_entry *output = &manifest->outputs[i];
        struct lock lock = {0};
        struct error taken = {0};
        if (lock_output(&lock, output->target, output->path, CLEANER, arena, &taken) != STATUS_OK)
            continue;
        if (renamed)
            output_manifest_finish(&(struct output_manifest){manifest->token, output, 1}, arena,
                                   renamed, error);
        bool others_left =
            error->status != STATUS_OK || hidden_files_remove(output->target, manifest->token) > 0;
        lock_release(&lock, others_left);
        TRY(error->status);
    }
    return STATUS_OK;
}

void checkpoint_files_discard(const struct checkpoint_files *files) {
    struct arena arena = {0};
    struct output_manifest manifest;
    struct error cannot_fail = {0};
    bool listed = load_manifest(files, files->progress, &manifest, &arena);
    checkpoint_files_drop_progress(files);
    if (listed)
        clear_outputs(&manifest, &arena, NULL, &cannot_fail);
    arena_free(&arena);
}

enum status checkpoint_files_recover(const struct checkpoint_files *files, int *renamed,
                                     struct error *error) {
    if (access(files->commit_record, F_OK) != 0)
        return STATUS_OK;
    // By now a hidden name may be that of an old output, which the checkpoint would write into.
    checkpoint_files_drop_progress(files);
    struct arena arena = {0};
    struct output_manifest manifest;
    shutdown_postpone();
    if (load_manifest(files, files->commit_record, &manifest, &arena))
        clear_outputs(&manifest, &arena, renamed, error);
    shutdown_allow();
    arena_free(&arena);
    return error->status;
}

static bool has_expired(const char *path) {
    struct stat about;
    return stat(path, &about) == 0 && difftime(time(NULL), about.st_mtime) > KEPT_SECONDS;
}

// Returns the file that tells what a key has left, and how old that is.
static const char *main_file(const struct checkpoint_files *files) {
    const char *const names[] = {files->commit_record, files->progress, files->journal};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (access(names[i], F_OK) == 0)
            return names[i];
    return files->lock_path;
}

// Recovers or removes what one key has left. It acts only if `name` is that of the key's main file,
// so that each key has one turn in a listing of the folder.
static void tidy(struct checkpoint_files *files, const char *name,
                 void (*notify)(const char *notice)) {
    struct error error = {0};
    const char *path = main_file(files);
    bool expired = has_expired(path);
    if (strcmp(path_name(path), name) != 0 || (!expired && path != files->commit_record) ||
        checkpoint_files_lock(files, CLEANER, &error) != STATUS_OK)
        return;
    int renamed = 0;
    if (checkpoint_files_recover(files, &renamed, &error) != STATUS_OK)
        notify(error.message);
    if (renamed > 0)
        notify(checkpoint_files_describe_recovery(renamed).text);
    if (expired) {
        checkpoint_files_discard(files);
        unlink(files->commit_record);
        unlink(files->journal);
    }
    checkpoint_files_unlock(files);
}

struct label checkpoint_files_describe_recovery(int renamed) {
    return label_format("published the last %d output%s of a run that was killed among its renames",
                        renamed, renamed == 1 ? "" : "s");
}

void checkpoint_files_recover_all(const char *logs, void (*notify)(const char *notice)) {
    struct arena arena = {0};
    const char *path = path_join(&arena, logs, FOLDER);
    DIR *folder = path ? opendir(path) : NULL;
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        const char *suffix = path_extension(entry->d_name);
        struct label key = label_format("%.*s", (int)(suffix - entry->d_name), entry->d_name);
        struct checkpoint_files files;
        struct error ignored = {0};
        if (checkpoint_files_locate(&files, logs, key, &arena, &ignored) == STATUS_OK)
            tidy(&files, entry->d_name, notify);
    }
    if (folder)
        closedir(folder);
    arena_free(&arena);
}
