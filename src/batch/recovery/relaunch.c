#include "batch/recovery/relaunch.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/system.h"
#include "base/system/host.h"
#include "base/version.h"
#include "batch/recovery/journal.h"
#include "machine/ranks.h"

#define KEPT_SECONDS (24 * 3600.0)

// The file is this heading, and then the failover's memory up to the device table's last entry.
struct heading {
    struct fingerprint checksum; // of the launch's identity and that memory
    time_t stored;
    double stored_seconds; // the same moment, by system_seconds
};

static size_t used_bytes(const struct failover_memory *memory) {
    return offsetof(struct failover_memory, table.entries) +
           (size_t)memory->table.count * sizeof(struct device_table_entry);
}

// Returns, on the leader, a hash of all that decides which GPUs the ranks may use. A GPU that an
// earlier allocation of Slurm's had may now be somebody else's.
static struct fingerprint identify_launch(const struct settings *settings) {
    static const char *const variables[] = {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER",
                                            "SLURM_JOB_ID", "SLURM_RESTART_COUNT"};
    struct fingerprint own = {0}, identity = {0};
    fingerprint_add_text(&own, host_name().text);
    fingerprint_add_text(&own, settings->devices);
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i]);
        fingerprint_add_text(&own, value ? value : "unset");
    }
    struct fingerprint *all = ranks_require_memory(calloc((size_t)ranks_count(), sizeof own));
    ranks_gather(&own, all, sizeof own);
    fingerprint_add(&identity, all, (size_t)ranks_count() * sizeof own);
    fingerprint_add_text(&identity,
                         label_format(GPUBATCH_VERSION " %zu %zu", sizeof(struct failover_state),
                                      sizeof(struct device_table_entry))
                             .text);
    free(all);
    return identity;
}

static struct fingerprint checksum(struct fingerprint identity, const void *memory, size_t size) {
    fingerprint_add(&identity, memory, size);
    return identity;
}

// The file is named like a journal, so that it is cleared away like one if nobody comes for it.
static enum status locate(const struct batch_request *request, struct checkpoint_files *files,
                          struct arena *arena, struct error *error) {
    struct label key = label_format("%s-gpus", fingerprint_text(journal_command_key(request)).text);
    return checkpoint_files_locate(files, request->settings.logs, key, arena, error);
}

// Fills the shared memory from the file's content, and returns whether that serves this launch.
static bool restore(struct failover *failover, const struct text *content) {
    struct heading heading;
    if (content->length <= sizeof heading)
        return false;
    memcpy(&heading, content->data, sizeof heading);
    size_t size = content->length - sizeof heading;
    struct fingerprint sum = checksum(failover->launch, content->data + sizeof heading, size);
    if (sum.high != heading.checksum.high || sum.low != heading.checksum.low ||
        difftime(time(NULL), heading.stored) > KEPT_SECONDS)
        return false;
    memcpy(failover->shared, content->data + sizeof heading, size);
    struct failover_state *state = &failover->shared->state;
    // The time between the launches is no part of a run, and this launch finds each status anew.
    for (size_t i = 0; i < state->open_count; i++)
        state->open[i].begun += system_seconds() - heading.stored_seconds;
    state->status = STATUS_OK;
    return true;
}

static bool load(struct failover *failover) {
    struct arena arena = {0};
    struct checkpoint_files files;
    struct text content = {0};
    struct error absent = {0};
    bool found = locate(failover->request, &files, &arena, &absent) == STATUS_OK &&
                 file_load(files.journal, sizeof(struct heading) + sizeof *failover->shared,
                           &content, &absent) == STATUS_OK &&
                 restore(failover, &content);
    if (found) {
        unlink(files.journal);
        request_notify(failover->request, "going on from the launch that a GPU stopped; the runs "
                                          "that it reported are redone only if they have changed");
    }
    text_free(&content);
    arena_free(&arena);
    return found;
}

// Gives every rank the device table that has each rank's own entries.
static void merge_tables(struct device_table *table) {
    int count = 0;
    for (int i = 0; i < table->count; i++)
        if (table->entries[i].rank == ranks_own())
            table->entries[count++] = table->entries[i];
    if (ranks_own() != LEADER) {
        ranks_send(LEADER, &count, sizeof count);
        ranks_send(LEADER, table->entries, (size_t)count * sizeof *table->entries);
    }
    for (int rank = 1, theirs = 0; ranks_own() == LEADER && rank < ranks_count(); rank++) {
        ranks_receive(rank, &theirs, sizeof theirs);
        if (count + theirs > MAX_TABLE_DEVICES) {
            struct error error = {0};
            fail(&error, STATUS_INVALID, "the ranks have more than %d devices", MAX_TABLE_DEVICES);
            ranks_abort(&error);
        }
        ranks_receive(rank, table->entries + count, (size_t)theirs * sizeof *table->entries);
        count += theirs;
    }
    table->count = count;
    ranks_broadcast(&table->count, sizeof table->count);
    ranks_broadcast(table->entries, (size_t)table->count * sizeof *table->entries);
}

enum status relaunch_take_over(struct failover *failover, struct error *error) {
    failover->launch = identify_launch(&failover->request->settings);
    size_t size = ranks_own() == LEADER && load(failover) ? used_bytes(failover->shared) : 0;
    ranks_broadcast(&size, sizeof size);
    failover->relaunched = size > 0;
    if (!failover->relaunched)
        return STATUS_OK;
    ranks_broadcast(failover->shared, size);
    failover_probe(failover);
    merge_tables(&failover->shared->table);
    return failover_take_over(failover, error);
}

void relaunch_list_devices(struct failover *failover, const struct machine *machine) {
    if (failover->relaunched)
        return;
    device_table_fill(&failover->shared->table, machine);
    merge_tables(&failover->shared->table);
}

static enum status store(const struct failover *failover, struct error *error) {
    size_t size = used_bytes(failover->shared);
    struct heading heading = {.checksum = checksum(failover->launch, failover->shared, size),
                              .stored = time(NULL),
                              .stored_seconds = system_seconds()};
    struct arena arena = {0};
    struct checkpoint_files files;
    struct text content = {0};
    text_append(&content, (const char *)&heading, sizeof heading);
    text_append(&content, (const char *)failover->shared, size);
    if (content.failed)
        fail_memory(error);
    else if (locate(failover->request, &files, &arena, error) == STATUS_OK &&
             file_make_folders(files.folder, error) == STATUS_OK)
        file_store(files.journal, content.data, content.length, error);
    text_free(&content);
    arena_free(&arena);
    return error->status;
}

void relaunch_request(const struct failover *failover) {
    static const char line[] = "launch again\n";
    const char *script_file = getenv("GPUBATCH_RELAUNCH");
    struct error error = {0};
    if (store(failover, &error) != STATUS_OK)
        request_notify(failover->request, "the next launch will not know that a GPU failed: %s",
                       error.message);
    else if (!script_file || file_store(script_file, line, strlen(line), &error) != STATUS_OK)
        request_notify(failover->request,
                       "the ranks need a new launch to go on: give the same command again, on the "
                       "same hosts, and it resumes without any GPU that has failed");
}
