#include "run/checkpoint/commit.h"

#include <unistd.h>

#include "base/path.h"
#include "base/threads/shutdown.h"
#include "run/checkpoint/snapshot.h"

// A run whose commit record cannot be written says so, and publishes without.
static void store_commit_record(struct checkpointer *checkpointer) {
    const struct run_context *run = checkpointer->current->run;
    const char *path = checkpointer->files.commit_record;
    struct serializer serializer;
    checkpoint_files_write(&checkpointer->files, &serializer, &checkpointer->publisher.manifest);
    snapshot_serialize_conditions(run, &serializer, &checkpointer->checked_share);
    snapshot_serialize_result(run, &serializer, checkpointer->result);
    if (serializer_commit(&serializer, path) == STATUS_OK) {
        checkpointer->result->commit_record = path;
    } else {
        unlink(path);
        checkpointer_give_up(checkpointer, &serializer.error);
    }
    serializer_close(&serializer);
}

enum status commit_outputs(struct checkpointer *checkpointer, struct error *error) {
    struct outputs *outputs = checkpointer->current->run->outputs;
    struct output_manifest *manifest = &checkpointer->publisher.manifest;
    struct result *result = checkpointer->result;
    // One rename, after less than a checkpoint's worth of work, needs no commit record.
    bool needs_record = (checkpointer->has_checkpoint || manifest->count > 1) &&
                        checkpointer_lock_files(checkpointer);
    for (size_t i = 0; i < outputs->file_count; i++)
        TRY(staged_file_make_durable(&outputs->files[i], error));
    result->postpones_shutdown = manifest->count > 0;
    if (result->postpones_shutdown)
        shutdown_postpone();
    if (needs_record) {
        TRY(output_manifest_identify(manifest, &result->arena, error));
        store_commit_record(checkpointer);
    }
    // Without a commit record, nothing would tell the next run that the hidden files have moved.
    if (!result->commit_record)
        checkpointer_void(checkpointer);
    bool undone = false;
    if (output_manifest_publish(manifest, &result->arena, &undone, error) == STATUS_OK || !undone)
        checkpointer_void(checkpointer);
    if (error->status != STATUS_OK) {
        commit_record_remove(result->commit_record);
        result->commit_record = NULL;
    }
    return error->status;
}

void commit_record_remove(const char *path) {
    if (!path)
        return;
    unlink(path);
    rmdir(path_parent(path).text);
}
