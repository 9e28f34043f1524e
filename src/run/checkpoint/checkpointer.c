#include "run/checkpoint/checkpointer.h"

#include <math.h>
#include <stdio.h>

#include "base/system.h"
#include "base/threads/shutdown.h"
#include "run/checkpoint/snapshot.h"

void checkpointer_give_up(struct checkpointer *checkpointer, const struct error *cause) {
    checkpointer->can_store = false;
    notices_add(&checkpointer->current->run->notices, "going on without further checkpoints: %s",
                cause->message);
}

bool checkpointer_lock_files(struct checkpointer *checkpointer) {
    struct error error = {0};
    const char *holder = checkpointer->publisher.holder;
    if (checkpointer->can_store &&
        checkpoint_files_lock(&checkpointer->files, holder, &error) != STATUS_OK)
        checkpointer_give_up(checkpointer, &error);
    return checkpointer->can_store;
}

double checkpointer_deadline(const struct checkpointer *checkpointer) {
    if (!checkpointer->can_store)
        return INFINITY;
    return checkpointer->stored_at + checkpointer->request->checkpoint_seconds;
}

static enum status store_progress(struct checkpointer *checkpointer, struct error *error) {
    struct current_pass *current = checkpointer->current;
    const struct checkpoint_files *files = &checkpointer->files;
    struct saved_arrays *arrays = &checkpointer->arrays;
    TRY(saved_arrays_open(arrays, &current->run->plan->arrays, files->arrays, false, error));
    TRY(saved_arrays_update(arrays, current, error));
    struct serializer serializer;
    checkpoint_files_write(files, &serializer, &checkpointer->publisher.manifest);
    snapshot_serialize_conditions(current->run, &serializer, &checkpointer->checked_share);
    snapshot_serialize_progress(current, &serializer, arrays);
    serializer_commit(&serializer, files->progress);
    serializer_close(&serializer);
    *error = serializer.error;
    return error->status;
}

static enum status store(struct checkpointer *checkpointer, struct error *error) {
    const struct run_request *request = checkpointer->request;
    const struct run_context *run = checkpointer->current->run;
    int64_t chunks = statistics_sum(run->statistics, run->machine).chunks;
    if (chunks == checkpointer->stored_chunks || !checkpointer_lock_files(checkpointer))
        return STATUS_OK;
    double start = system_seconds();
    // A failed sync ends the run. The last checkpoint stays good: the next run writes all the rest
    // again, so it relies on no page that the cache has and the disk lacks.
    TRY(outputs_keep(run->outputs, error));
    struct error storing = {0};
    if (store_progress(checkpointer, &storing) == STATUS_OK) {
        checkpointer->has_checkpoint = true;
        checkpointer->stored_chunks = chunks;
        saved_arrays_trim(&checkpointer->arrays, checkpointer->current->index);
        run->statistics->checkpoints++;
        if (request->after_checkpoint)
            request->after_checkpoint(request->context);
    } else {
        checkpointer_give_up(checkpointer, &storing);
    }
    checkpointer->stored_at = system_seconds();
    run->statistics->checkpoint_seconds += checkpointer->stored_at - start;
    return STATUS_OK;
}

enum status checkpointer_store(struct checkpointer *checkpointer, struct error *error) {
    shutdown_postpone();
    enum status status = store(checkpointer, error);
    shutdown_allow();
    return status;
}

void checkpointer_void(struct checkpointer *checkpointer) {
    checkpointer->has_checkpoint = false;
    if (checkpointer->files.lock.path)
        checkpoint_files_drop_progress(&checkpointer->files);
}

void checkpointer_close(struct checkpointer *checkpointer) {
    bool keeps = checkpointer->result->can_resume = checkpointer->has_checkpoint;
    saved_arrays_close(&checkpointer->arrays);
    if (!keeps)
        checkpointer_void(checkpointer);
    outputs_close(checkpointer->current->run->outputs, !keeps);
    // In this order, a run that gets the outputs' locks also finds the checkpoint's lock free.
    checkpoint_files_unlock(&checkpointer->files);
    publisher_unlock(&checkpointer->publisher, keeps);
}

void checkpointer_abandon(struct checkpointer *checkpointer) {
    lock_abandon(&checkpointer->files.lock);
    publisher_abandon(&checkpointer->publisher);
}
