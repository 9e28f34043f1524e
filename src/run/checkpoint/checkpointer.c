#include "run/checkpoint/checkpointer.h"

#include <math.h>
#include <unistd.h>

#include "base/system.h"

double checkpointer_deadline(const struct checkpointer *checkpointer) {
    return checkpointer->can_store
               ? checkpointer->stored_at + checkpointer->execution->request->checkpoint_seconds
               : INFINITY;
}

static void stop_storing(struct checkpointer *checkpointer, const struct error *cause) {
    checkpointer->can_store = false;
    execution_notify(checkpointer->execution, "going on without further checkpoints: %s",
                     cause->message);
}

static bool lock_files(struct checkpointer *checkpointer) {
    struct error error = {0};
    if (checkpointer->can_store &&
        checkpoint_files_lock(&checkpointer->files, checkpointer->holder, &error) != STATUS_OK)
        stop_storing(checkpointer, &error);
    return checkpointer->can_store;
}

static enum status store_progress(struct checkpointer *checkpointer, struct error *error) {
    struct execution *execution = checkpointer->execution;
    TRY(saved_wholes_open(&checkpointer->wholes, execution->plan, checkpointer->files.arrays, false,
                          error));
    TRY(saved_wholes_update(&checkpointer->wholes, execution, error));
    struct serializer serializer;
    checkpoint_files_write(&checkpointer->files, &serializer, &checkpointer->manifest);
    snapshot_serialize_conditions(execution, &serializer, &checkpointer->checked_share);
    snapshot_serialize_progress(execution, &serializer, &checkpointer->wholes);
    serializer_commit(&serializer, checkpointer->files.progress);
    serializer_close(&serializer);
    *error = serializer.error;
    return error->status;
}

enum status checkpointer_store(struct checkpointer *checkpointer, struct error *error) {
    struct execution *execution = checkpointer->execution;
    struct outcome *outcome = execution->outcome;
    int64_t chunks = outcome_sum(outcome, execution->machine).chunks;
    if (chunks == checkpointer->stored_chunks || !lock_files(checkpointer))
        return STATUS_OK;
    double start = system_seconds();
    // A failed sync ends the run. The last checkpoint stays good: the next run writes all the rest
    // again, so it relies on no page that the cache has and the disk lacks.
    TRY(outputs_keep(&execution->outputs, error));
    struct error storing = {0};
    if (store_progress(checkpointer, &storing) == STATUS_OK) {
        checkpointer->has_checkpoint = true;
        checkpointer->stored_chunks = chunks;
        outcome->checkpoints++;
        if (execution->request->after_checkpoint)
            execution->request->after_checkpoint(execution->request->context);
    } else {
        stop_storing(checkpointer, &storing);
    }
    checkpointer->stored_at = system_seconds();
    outcome->checkpoint_seconds += checkpointer->stored_at - start;
    return STATUS_OK;
}

void checkpointer_void(struct checkpointer *checkpointer) {
    checkpointer->has_checkpoint = false;
    if (checkpointer->files.lock.path)
        checkpoint_files_drop_progress(&checkpointer->files);
}

static void store_commit_record(struct checkpointer *checkpointer) {
    struct serializer serializer;
    checkpoint_files_write(&checkpointer->files, &serializer, &checkpointer->manifest);
    snapshot_serialize_conditions(checkpointer->execution, &serializer,
                                  &checkpointer->checked_share);
    snapshot_serialize_result(checkpointer->execution, &serializer);
    if (serializer_commit(&serializer, checkpointer->files.commit_record) == STATUS_OK) {
        checkpointer->execution->outcome->last_checkpoint = checkpointer->files.commit_record;
    } else {
        unlink(checkpointer->files.commit_record);
        stop_storing(checkpointer, &serializer.error);
    }
    serializer_close(&serializer);
}

static enum status make_durable(struct checkpointer *checkpointer, bool with_commit_record,
                                struct error *error) {
    struct execution *execution = checkpointer->execution;
    for (size_t i = 0; i < execution->outputs.file_count; i++)
        TRY(staged_file_make_durable(&execution->outputs.files[i], error));
    if (!with_commit_record)
        return STATUS_OK;
    TRY(output_manifest_identify(&checkpointer->manifest, &execution->outcome->arena, error));
    store_commit_record(checkpointer);
    return STATUS_OK;
}

enum status checkpointer_publish(struct checkpointer *checkpointer, struct error *error) {
    struct outcome *outcome = checkpointer->execution->outcome;
    // One rename, after less than a checkpoint's worth of work, needs no note.
    bool with_commit_record = (checkpointer->has_checkpoint || checkpointer->manifest.count > 1) &&
                              lock_files(checkpointer);
    TRY(make_durable(checkpointer, with_commit_record, error));
    // Without an commit_record, nothing would tell the next run that the hidden files have moved.
    if (!outcome->last_checkpoint)
        checkpointer_void(checkpointer);
    bool undone = false;
    if (output_manifest_publish(&checkpointer->manifest, &outcome->arena, &undone, error) ==
            STATUS_OK ||
        !undone)
        checkpointer_void(checkpointer);
    if (error->status != STATUS_OK) {
        run_conclude(outcome);
        outcome->last_checkpoint = NULL;
    }
    return error->status;
}

void checkpointer_close(struct checkpointer *checkpointer) {
    struct execution *execution = checkpointer->execution;
    execution->outcome->can_resume = checkpointer->has_checkpoint;
    saved_wholes_close(&checkpointer->wholes, execution->plan);
    if (!checkpointer->has_checkpoint)
        checkpointer_void(checkpointer);
    outputs_close(&execution->outputs, !checkpointer->has_checkpoint);
    // So whoever gets the outputs also finds the files free.
    checkpoint_files_unlock(&checkpointer->files);
    checkpointer_unlock_outputs(checkpointer);
}

void checkpointer_unlock_outputs(struct checkpointer *checkpointer) {
    for (size_t i = 0; i < checkpointer->manifest.count; i++)
        lock_release(&checkpointer->locks[i],
                     checkpointer->has_checkpoint || checkpointer->locks[i].was_left);
}

void checkpointer_abandon(struct checkpointer *checkpointer) {
    lock_abandon(&checkpointer->files.lock);
    for (size_t i = 0; i < checkpointer->manifest.count; i++)
        lock_abandon(&checkpointer->locks[i]);
}
