#include "run/checkpoint/resume.h"

#include <inttypes.h>
#include <math.h>
#include <unistd.h>

#include "base/system.h"
#include "base/threads/interrupt.h"
#include "run/checkpoint/fingerprints.h"
#include "run/checkpoint/snapshot.h"

static void forget_counts(struct statistics *statistics) {
    statistics->resumed_chunks = statistics->resumed_checked = 0;
    statistics->resumed_from_gpu = false;
}

static void tell_of_starting_over(struct checkpointer *checkpointer, const struct error *cause) {
    notices_add(&checkpointer->current->run->notices, "starting over, without the checkpoint: %s",
                cause->message);
}

// Finishes the earlier run's renames. If its results still stand, they become this run's.
static enum status adopt_commit_record(struct checkpointer *checkpointer, struct error *error) {
    const struct run_context *run = checkpointer->current->run;
    const struct checkpoint_files *files = &checkpointer->files;
    struct result *result = checkpointer->result;
    int renamed = 0;
    TRY(checkpoint_files_recover(files, &renamed, error));
    if (renamed > 0)
        notices_add(&checkpointer->current->run->notices, "%s",
                    checkpoint_files_describe_recovery(renamed).text);
    struct serializer serializer;
    struct output_manifest manifest;
    double checked_share = 0;
    checkpoint_files_read(files, files->commit_record, &serializer, &manifest, &result->arena);
    snapshot_serialize_conditions(run, &serializer, &checked_share);
    if (serializer.error.status == STATUS_OK && !output_manifest_is_published(&manifest))
        fail(&serializer.error, STATUS_FAILED, "its outputs have changed since");
    if (!checkpointer->request->fresh)
        snapshot_serialize_result(run, &serializer, result);
    serializer_close(&serializer);
    if (result->outputs) {
        notices_add(&checkpointer->current->run->notices,
                    "resumed: an earlier run had finished all but its record");
        result->commit_record = files->commit_record;
        return STATUS_OK;
    }
    if (!checkpointer->request->fresh)
        tell_of_starting_over(checkpointer, &serializer.error);
    forget_counts(run->statistics);
    unlink(files->commit_record);
    return STATUS_OK;
}

// Reopens the outputs and reads the rest of the checkpoint. A failure stays in the serializer.
static void restore(struct checkpointer *checkpointer, struct serializer *serializer) {
    const struct run_context *run = checkpointer->current->run;
    struct staging staging = {.token = checkpointer->publisher.manifest.token, .resumes = true};
    struct arena *arena = &checkpointer->result->arena;
    struct error *error = &serializer->error;
    struct scratch_place *place = &run->arrays->place;
    *place = (struct scratch_place){.is_kept = true, .resumes = true};
    if (run->plan->arrays.scratch_bytes > 0 &&
        checkpoint_files_find_scratch(&checkpointer->files, &place->target, arena, error) !=
            STATUS_OK)
        return;
    if (outputs_open(run->outputs, run->plan->job, &staging, arena, error) == STATUS_OK &&
        saved_arrays_open(&checkpointer->arrays, &run->plan->arrays, checkpointer->files.arrays,
                          true, error) == STATUS_OK)
        snapshot_serialize_progress(checkpointer->current, serializer, &checkpointer->arrays);
    place->resumes = false;
}

// Takes back a restore that failed, and removes the checkpoint with its hidden files.
static void undo_restore(struct checkpointer *checkpointer) {
    const struct run_context *run = checkpointer->current->run;
    checkpointer_void(checkpointer);
    outputs_close(run->outputs, true);
    saved_arrays_close(&checkpointer->arrays);
    array_store_enter(run->arrays, NONE, &(struct error){0});
    array_store_remove_released(run->arrays);
    forget_counts(run->statistics);
    publisher_remove_hidden(&checkpointer->publisher);
}

// Fails the run if reading met a signal or a shortage. That is no fault of the checkpoint, and the
// next run may not meet it.
static enum status check_shortage(const struct serializer *serializer, struct error *error) {
    if (serializer->error.status == STATUS_INTERRUPTED || error_is_shortage(&serializer->error))
        *error = serializer->error;
    return error->status;
}

// Sets `has_checkpoint` if the run goes on from the checkpoint; if not, the serializer's error says
// why. If this function itself fails, the checkpoint is left for the next run.
static enum status adopt_progress(struct checkpointer *checkpointer, struct serializer *serializer,
                                  struct error *error) {
    const struct run_context *run = checkpointer->current->run;
    const struct checkpoint_files *files = &checkpointer->files;
    struct output_manifest manifest;
    double checked_share = 0;
    checkpoint_files_read(files, files->progress, serializer, &manifest,
                          &checkpointer->result->arena);
    snapshot_serialize_conditions(run, serializer, &checked_share);
    checkpointer->has_checkpoint = true;
    TRY(check_shortage(serializer, error));
    if (serializer->error.status != STATUS_OK) {
        checkpointer->has_checkpoint = false;
        checkpoint_files_discard(files);
        return STATUS_OK;
    }
    TRY(publisher_claim(&checkpointer->publisher, manifest.token, error));
    restore(checkpointer, serializer);
    TRY(check_shortage(serializer, error));
    if (serializer->error.status != STATUS_OK) {
        undo_restore(checkpointer);
        return STATUS_OK;
    }
    int64_t chunks = run->statistics->resumed_chunks;
    checkpointer->checked_share = fmin(checkpointer->checked_share, checked_share);
    checkpointer->stored_chunks = chunks;
    notices_add(&checkpointer->current->run->notices,
                "resumed from a checkpoint, with %" PRId64 " chunk%s done", chunks,
                chunks == 1 ? "" : "s");
    return STATUS_OK;
}

// Tries to take the lock of the checkpoint's files. If another process holds it, the same run is
// going on there, and taking the outputs' locks fails with a message that names it. If those are
// free, that run has just ended and may have left a checkpoint. Two runs without outputs both go
// on.
static enum status try_locking_files(struct checkpointer *checkpointer, struct error *error) {
    struct checkpoint_files *files = &checkpointer->files;
    struct publisher *publisher = &checkpointer->publisher;
    if (checkpoint_files_lock(files, publisher->holder, &(struct error){0}) == STATUS_OK)
        return STATUS_OK;
    TRY(publisher_lock(publisher, error));
    publisher_unlock(publisher, false);
    checkpoint_files_lock(files, publisher->holder, &(struct error){0});
    return files->lock.path ? STATUS_OK : interrupt_check(error);
}

static enum status adopt_earlier_work(struct checkpointer *checkpointer, struct error *error) {
    const struct checkpoint_files *files = &checkpointer->files;
    if (checkpoint_files_exist(files))
        TRY(try_locking_files(checkpointer, error));
    if (!files->lock.path)
        return STATUS_OK;
    if (access(files->commit_record, F_OK) == 0)
        return adopt_commit_record(checkpointer, error);
    if (checkpointer->request->fresh || access(files->progress, F_OK) != 0) {
        checkpoint_files_discard(files);
        return STATUS_OK;
    }
    struct serializer serializer;
    if (adopt_progress(checkpointer, &serializer, error) == STATUS_OK &&
        !checkpointer->has_checkpoint)
        tell_of_starting_over(checkpointer, &serializer.error);
    serializer_close(&serializer);
    return error->status;
}

// Chooses where the scratch files go, and notes that beside the checkpoint.
static enum status begin_scratch(struct checkpointer *checkpointer, struct error *error) {
    const struct run_context *run = checkpointer->current->run;
    struct scratch_place *place = &run->arrays->place;
    TRY(array_store_choose_place(run->arrays, error));
    struct error noting = {0};
    if (place->target && checkpointer_lock_files(checkpointer) &&
        checkpoint_files_note_scratch(&checkpointer->files, place->target, &noting) != STATUS_OK)
        checkpointer_give_up(checkpointer, &noting);
    place->is_kept = checkpointer->can_store;
    return STATUS_OK;
}

enum status resume_or_begin(struct checkpointer *checkpointer, struct error *error) {
    const struct run_request *request = checkpointer->request;
    const struct job *job = request->plan->job;
    struct arena *arena = &checkpointer->result->arena;
    // Another rank may have GPUs even if this one has none.
    bool may_use_gpus = request->machine->limits.concurrency.gpus > 0 || request->has_ranks;
    checkpointer->checked_share = fingerprint_assured_share(request->validation, may_use_gpus);
    TRY(publisher_start(&checkpointer->publisher, job, request->digests_only ? 0 : job->file_count,
                        request->id, arena, error));
    if (request->logs && !request->digests_only) {
        TRY(checkpoint_files_locate(&checkpointer->files, request->logs, fingerprint_job_key(job),
                                    arena, error));
        checkpointer->can_store = true;
        TRY(adopt_earlier_work(checkpointer, error));
    }
    checkpointer->stored_at = system_seconds();
    if (checkpointer->has_checkpoint || checkpointer->result->outputs)
        return STATUS_OK;
    TRY(begin_scratch(checkpointer, error));
    struct staging staging = {.token = system_random_word() | 1};
    TRY(publisher_claim(&checkpointer->publisher, staging.token, error));
    TRY(outputs_open(checkpointer->current->run->outputs, job,
                     request->digests_only ? NULL : &staging, arena, error));
    return current_pass_enter(checkpointer->current, 0, error);
}
