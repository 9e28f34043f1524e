#include "batch/recovery/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/system/file_identity.h"

#define LARGEST_JOURNAL ((size_t)1 << 30)
// Another command's messages call the holder of the journal's lock by this name.
#define HOLDER "a command of several runs"

static const struct journal_stamp own_stamp = {"gpubatch journal", JOURNAL_FORMAT};

struct fingerprint journal_command_key(const struct batch_request *request) {
    struct fingerprint key = {0};
    fingerprint_add(&key, &request->path_count, sizeof request->path_count);
    for (size_t i = 0; i < request->path_count; i++)
        fingerprint_add_path(&key, request->paths[i]);
    for (size_t i = 0; i < request->override_count; i++)
        fingerprint_add_text(&key, request->overrides[i]);
    return key;
}

// The checksum starts from the command's key, so an entry of another command's journal fails it.
static struct fingerprint checksum(const struct journal *journal,
                                   const struct journal_entry *entry) {
    struct fingerprint sum = journal->command;
    fingerprint_add(&sum, entry, offsetof(struct journal_entry, checksum));
    return sum;
}

// Keeps the sound entries of `content`; with `only_own`, just those with this command's token.
static enum status index_entries(struct journal *journal, const struct text *content, bool only_own,
                                 bool *damaged, struct error *error) {
    size_t count = content->length / sizeof(struct journal_entry);
    *damaged = content->length % sizeof(struct journal_entry) != 0;
    journal->entries = arena_allocate(&journal->arena, count, sizeof(struct journal_entry));
    if (!journal->entries)
        return fail_memory(error);
    for (size_t i = 0; i < count; i++) {
        struct journal_entry *entry = &journal->entries[journal->count];
        memcpy(entry, content->data + i * sizeof *entry, sizeof *entry);
        struct fingerprint sum = checksum(journal, entry);
        bool sound = sum.high == entry->checksum.high && sum.low == entry->checksum.low;
        *damaged |= !sound;
        if (!sound || (only_own && entry->token != journal->token))
            continue;
        if (!hash_table_put(&journal->latest, &journal->arena, entry->key, journal->count))
            return fail_memory(error);
        journal->count++;
    }
    return STATUS_OK;
}

// Returns the format that the file's first stamp names. A file without a stamp is read as one of
// this format, and its entries then fail their checksums.
static uint32_t format_of(const struct text *content) {
    struct journal_stamp stamp;
    if (content->length < sizeof stamp)
        return JOURNAL_FORMAT;
    memcpy(&stamp, content->data, sizeof stamp);
    bool is_stamp = memcmp(stamp.magic, own_stamp.magic, sizeof stamp.magic) == 0;
    return is_stamp ? stamp.format : JOURNAL_FORMAT;
}

static enum status load(struct journal *journal, bool fresh, struct error *error) {
    struct text content = {0};
    bool damaged = false;
    file_load(journal->path, LARGEST_JOURNAL, &content, error);
    uint32_t format = format_of(&content);
    if (error->status == STATUS_OK && format == JOURNAL_FORMAT)
        index_entries(journal, &content, fresh, &damaged, error);
    // A partial entry at the end is cut off, so that new ones line up. A file without a usable
    // entry is emptied, so that those which --fresh ignores do not come back.
    size_t kept = journal->count ? content.length / sizeof(struct journal_entry) : 0;
    size_t length = kept * sizeof(struct journal_entry);
    if (error->status == STATUS_OK && length < content.length &&
        ftruncate(journal->descriptor, (off_t)length) != 0)
        fail_system(error, STATUS_FAILED, "cannot write %s", journal->path);
    text_free(&content);
    if (format != JOURNAL_FORMAT && !fresh)
        request_notify(
            journal->request,
            "the journal %s has format %" PRIu32
            ", and this program reads format %d; it is discarded, and its runs are redone",
            journal->path, format, JOURNAL_FORMAT);
    if (damaged && !fresh)
        request_notify(journal->request,
                       "the journal %s is damaged, or another command's or an older version's; the "
                       "runs that it does not vouch for are redone",
                       journal->path);
    return error->status;
}

// Locks and opens the command's usual file. If an equal command holds that, this one uses a private
// file, and its later processes find and use the same.
static enum status open_in(struct journal *journal, const char *logs, struct error *error) {
    struct checkpoint_files *files = &journal->checkpoint_files, own;
    struct label key = fingerprint_text(journal->command);
    TRY(checkpoint_files_locate(files, logs, key, &journal->arena, error));
    TRY(checkpoint_files_locate(&own, logs,
                                label_format("%s-%016" PRIx64, key.text, journal->token),
                                &journal->arena, error));
    journal->is_private = access(own.journal, F_OK) == 0 ||
                          checkpoint_files_lock(files, HOLDER, &(struct error){0}) != STATUS_OK;
    if (journal->is_private) {
        *files = own;
        TRY(checkpoint_files_lock(files, HOLDER, error));
    }
    journal->descriptor =
        open(files->journal, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC | O_NONBLOCK, 0666);
    if (journal->descriptor < 0)
        return fail_system(error, STATUS_FAILED, "cannot open %s", files->journal);
    journal->path = files->journal;
    return STATUS_OK;
}

// Stops adding to the journal, and tells the user once.
static void give_up(struct journal *journal, const struct error *error) {
    if (!atomic_exchange(&journal->unwritable, true))
        request_notify(journal->request,
                       "if this command is stopped, it will redo its finished runs: %s",
                       error->message);
}

void journal_open(struct journal *journal, const struct batch_request *request, uint64_t token) {
    struct error error = {0};
    *journal = (struct journal){
        .request = request, .token = token, .command = journal_command_key(request)};
    if (open_in(journal, request->settings.logs, &error) != STATUS_OK ||
        load(journal, request->settings.fresh, &error) != STATUS_OK) {
        journal->count = 0;
        give_up(journal, &error);
    }
}

void journal_close(struct journal *journal, enum journal_ending ending) {
    if (journal->path) {
        if (ending == JOURNAL_COMPLETE || (ending == JOURNAL_INTERRUPTED && journal->is_private))
            unlink(journal->path);
        close(journal->descriptor);
    }
    checkpoint_files_unlock(&journal->checkpoint_files);
    arena_free(&journal->arena);
    *journal = (struct journal){0};
}

struct label journal_state(const struct job *job, enum status status) {
    struct fingerprint state = {0};
    fingerprint_add_text(&state, fingerprint_job(job).text);
    for (size_t i = 0; status == STATUS_OK && i < job->file_count; i++) {
        struct file_identity file;
        if (!file_identify(job->files[i].resolved, &file))
            return (struct label){""};
        const int64_t facts[] = {(int64_t)file.inode, file.size,
                                 file.modified / NANOSECONDS_PER_SECOND,
                                 file.modified % NANOSECONDS_PER_SECOND};
        fingerprint_add(&state, facts, sizeof facts);
    }
    return fingerprint_text(state);
}

const struct journal_entry *journal_find(const struct journal *journal, const char *key) {
    size_t position = 0;
    if (journal->count == 0 || !hash_table_get(&journal->latest, key, strlen(key), &position))
        return NULL;
    return &journal->entries[position];
}

void journal_add(struct journal *journal, struct journal_entry entry) {
    if (!journal->path || atomic_load(&journal->unwritable))
        return;
    entry.stamp = own_stamp;
    entry.token = journal->token;
    entry.checksum = checksum(journal, &entry);
    errno = ENOSPC; // a short write sets no errno, and this is its cause
    if (write(journal->descriptor, &entry, sizeof entry) != (ssize_t)sizeof entry) {
        struct error error = {0};
        fail_system(&error, STATUS_FAILED, "cannot write %s", journal->path);
        give_up(journal, &error);
    }
}
