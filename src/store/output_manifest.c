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
    const struct listed_output *output;
    const char *hidden;
    enum replacement done;
};

void roster_transfer(struct roster *roster, struct tape *tape, struct arena *arena) {
    tape_move(tape, &roster->token, sizeof roster->token);
    size_t count = roster->count;
    tape_count(tape, &count, sizeof(struct file_identity));
    if (tape->reading) {
        roster->outputs = arena_allocate(arena, count, sizeof *roster->outputs);
        if (!roster->outputs)
            fail_memory(&tape->error);
        roster->count = count = roster->outputs ? count : 0;
    }
    for (size_t i = 0; i < count; i++) {
        struct listed_output *output = &roster->outputs[i];
        tape_text(tape, &output->target, arena);
        tape_move(tape, &output->identity, sizeof output->identity);
        output->path = tape->reading ? output->target : output->path;
    }
}

static bool identify(const char *path, struct file_identity *identity) {
    struct stat about;
    if (lstat(path, &about) != 0)
        return false;
    *identity = (struct file_identity){(int64_t)about.st_ino, about.st_size,
                                       about.st_mtim.tv_sec * 1000000000 + about.st_mtim.tv_nsec};
    return true;
}

static bool is_result(const char *path, const struct listed_output *output) {
    struct file_identity found;
    return identify(path, &found) && memcmp(&found, &output->identity, sizeof found) == 0;
}

// NULL if memory runs out.
static struct move *list_moves(const struct roster *roster, struct arena *arena) {
    struct move *moves = arena_allocate(arena, roster->count, sizeof *moves);
    for (size_t i = 0; moves && i < roster->count; i++) {
        moves[i].output = &roster->outputs[i];
        moves[i].hidden = hidden_name(arena, moves[i].output->target, roster->token, HIDDEN_RESULT);
        if (!moves[i].hidden)
            return NULL;
    }
    return moves;
}

static enum status sync_folders(const struct roster *roster, struct error *error) {
    for (size_t i = 0; i < roster->count; i++)
        TRY(sync_folder_of(roster->outputs[i].target, error));
    return STATUS_OK;
}

enum status roster_identify(struct roster *roster, struct arena *arena, struct error *error) {
    const struct move *moves = list_moves(roster, arena);
    if (!moves)
        return fail_memory(error);
    for (size_t i = 0; i < roster->count; i++)
        if (!identify(moves[i].hidden, &roster->outputs[i].identity))
            return fail_system(error, STATUS_FAILED, "cannot write %s", roster->outputs[i].path);
    return sync_folders(roster, error);
}

static bool exchange(const struct move *move) {
    return renameat2(AT_FDCWD, move->hidden, AT_FDCWD, move->output->target, RENAME_EXCHANGE) == 0;
}

// An old file takes the hidden name, from where it can come back. Not every file system can do
// that.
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

static enum status replace_all(const struct roster *roster, struct move moves[],
                               struct error *error) {
    for (size_t i = 0; i < roster->count; i++)
        TRY(replace(&moves[i], error));
    return sync_folders(roster, error);
}

static bool take_back(const struct move *move) {
    if (move->done == EXCHANGED)
        return exchange(move);
    if (move->done == CREATED)
        return rename(move->output->target, move->hidden) == 0;
    return move->done == UNPUBLISHED;
}

enum status roster_publish(const struct roster *roster, struct arena *arena, bool *undone,
                           struct error *error) {
    *undone = true;
    struct move *moves = list_moves(roster, arena);
    if (!moves)
        return fail_memory(error);
    if (replace_all(roster, moves, error) == STATUS_OK)
        return STATUS_OK;
    for (size_t i = 0; i < roster->count; i++) {
        if (take_back(&moves[i]))
            continue;
        size_t used = strlen(error->message);
        snprintf(error->message + used, sizeof error->message - used, "; %s is already new",
                 moves[i].output->path);
        *undone = false;
    }
    return error->status;
}

enum status roster_finish(const struct roster *roster, struct arena *arena, int *renamed,
                          struct error *error) {
    struct move *moves = list_moves(roster, arena);
    if (!moves)
        return fail_memory(error);
    for (size_t i = 0; i < roster->count; i++) {
        if (!is_result(moves[i].hidden, moves[i].output))
            continue;
        TRY(replace(&moves[i], error));
        ++*renamed;
    }
    return sync_folders(roster, error);
}

bool roster_is_published(const struct roster *roster) {
    for (size_t i = 0; i < roster->count; i++)
        if (!is_result(roster->outputs[i].target, &roster->outputs[i]))
            return false;
    return true;
}
