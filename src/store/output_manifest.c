#include "store/output_manifest.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "store/hidden_file.h"

enum replacement {
    UNPUBLISHED,
    CREATED,
    EXCHANGED, // the old file has the hidden name
    OVERWRITTEN,
};

struct move {
    const struct manifest_entry *output;
    const char *hidden;
    enum replacement done;
};

// A manifest stores only the parts of an identity that neither a rename nor another node changes.
static void serialize_identity(struct serializer *serializer, struct file_identity *identity) {
    serialize_bytes(serializer, &identity->inode, sizeof identity->inode);
    serialize_bytes(serializer, &identity->size, sizeof identity->size);
    serialize_bytes(serializer, &identity->modified, sizeof identity->modified);
}

void output_manifest_serialize(struct output_manifest *manifest, struct serializer *serializer,
                               struct arena *arena) {
    serialize_bytes(serializer, &manifest->token, sizeof manifest->token);
    size_t count = manifest->count;
    serialize_count(serializer, &count, 3 * sizeof(int64_t));
    if (serializer->reading) {
        manifest->outputs = arena_allocate(arena, count, sizeof *manifest->outputs);
        if (!manifest->outputs)
            fail_memory(&serializer->error);
        manifest->count = count = manifest->outputs ? count : 0;
    }
    for (size_t i = 0; i < count; i++) {
        struct manifest_entry *output = &manifest->outputs[i];
        serialize_text(serializer, &output->target, arena);
        serialize_identity(serializer, &output->identity);
        output->path = serializer->reading ? output->target : output->path;
    }
}

static bool is_result(const char *path, const struct manifest_entry *output) {
    struct file_identity found;
    return file_identify_name(path, &found) && found.inode == output->identity.inode &&
           found.size == output->identity.size && found.modified == output->identity.modified;
}

// Returns a move for each output, or NULL if memory runs out.
static struct move *list_moves(const struct output_manifest *manifest, struct arena *arena) {
    struct move *moves = arena_allocate(arena, manifest->count, sizeof *moves);
    for (size_t i = 0; moves && i < manifest->count; i++) {
        moves[i].output = &manifest->outputs[i];
        moves[i].hidden =
            hidden_file_name(arena, moves[i].output->target, manifest->token, HIDDEN_RESULT);
        if (!moves[i].hidden)
            return NULL;
    }
    return moves;
}

static enum status sync_folders(const struct output_manifest *manifest, struct error *error) {
    for (size_t i = 0; i < manifest->count; i++)
        TRY(hidden_file_sync_folder(manifest->outputs[i].target, error));
    return STATUS_OK;
}

enum status output_manifest_identify(struct output_manifest *manifest, struct arena *arena,
                                     struct error *error) {
    const struct move *moves = list_moves(manifest, arena);
    if (!moves)
        return fail_memory(error);
    for (size_t i = 0; i < manifest->count; i++)
        if (!file_identify_name(moves[i].hidden, &manifest->outputs[i].identity))
            return fail_system(error, STATUS_FAILED, "cannot write %s", manifest->outputs[i].path);
    return sync_folders(manifest, error);
}

static bool exchange(const struct move *move) {
    return renameat2(AT_FDCWD, move->hidden, AT_FDCWD, move->output->target, RENAME_EXCHANGE) == 0;
}

// Puts one result in place. Where the file system can exchange two names, the old file takes the
// hidden name, from where it can come back.
static enum status replace(struct move *move, struct error *error) {
    struct stat old;
    bool exists = lstat(move->output->target, &old) == 0;
    if (exists && S_ISREG(old.st_mode)) {
        if (exchange(move)) {
            move->done = EXCHANGED;
            return STATUS_OK;
        }
        if (errno != EINVAL && errno != ENOSYS && errno != EOPNOTSUPP && errno != EPERM)
            return fail_system(error, STATUS_FAILED, "cannot replace %s", move->output->path);
    }
    if (rename(move->hidden, move->output->target) != 0)
        return fail_system(error, STATUS_FAILED, "cannot replace %s", move->output->path);
    move->done = exists ? OVERWRITTEN : CREATED;
    return STATUS_OK;
}

static enum status replace_all(const struct output_manifest *manifest, struct move moves[],
                               struct error *error) {
    for (size_t i = 0; i < manifest->count; i++)
        TRY(replace(&moves[i], error));
    return sync_folders(manifest, error);
}

static bool take_back(const struct move *move) {
    if (move->done == EXCHANGED)
        return exchange(move);
    if (move->done == CREATED)
        return rename(move->output->target, move->hidden) == 0;
    return move->done == UNPUBLISHED;
}

enum status output_manifest_publish(const struct output_manifest *manifest, struct arena *arena,
                                    bool *undone, struct error *error) {
    *undone = true;
    struct move *moves = list_moves(manifest, arena);
    if (!moves)
        return fail_memory(error);
    if (replace_all(manifest, moves, error) == STATUS_OK)
        return STATUS_OK;
    for (size_t i = 0; i < manifest->count; i++) {
        if (take_back(&moves[i]))
            continue;
        size_t used = strlen(error->message);
        snprintf(error->message + used, sizeof error->message - used, "; %s is already new",
                 moves[i].output->path);
        *undone = false;
    }
    return error->status;
}

enum status output_manifest_finish(const struct output_manifest *manifest, struct arena *arena,
                                   int *renamed, struct error *error) {
    struct move *moves = list_moves(manifest, arena);
    if (!moves)
        return fail_memory(error);
    for (size_t i = 0; i < manifest->count; i++) {
        if (!is_result(moves[i].hidden, moves[i].output))
            continue;
        TRY(replace(&moves[i], error));
        ++*renamed;
    }
    return sync_folders(manifest, error);
}

bool output_manifest_is_published(const struct output_manifest *manifest) {
    for (size_t i = 0; i < manifest->count; i++)
        if (!is_result(manifest->outputs[i].target, &manifest->outputs[i]))
            return false;
    return true;
}
