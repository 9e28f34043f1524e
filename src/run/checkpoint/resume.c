// checkpointer_open: what becomes of the things that an earlier run left.
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "run/checkpoint/checkpointer.h"
#include "run/checkpoint/fingerprints.h"

static enum status list_outputs(struct checkpointer *checkpointer, struct arena *arena,
                                struct error *error) {
    const struct run_request *request = checkpointer->execution->request;
    const struct job *job = request->plan->job;
    size_t count = request->digests_only ? 0 : job->file_count;
    checkpointer->holder =
        arena_format(arena, "run %s of %s", request->id ? request->id : "", job->path);
    checkpointer->locks = arena_allocate(arena, count, sizeof *checkpointer->locks);
    checkpointer->manifest.outputs =
        arena_allocate(arena, count, sizeof *checkpointer->manifest.outputs);
    if (!checkpointer->holder || !checkpointer->locks || !checkpointer->manifest.outputs)
        return fail_memory(error);
    checkpointer->manifest.count = count;
    for (size_t i = 0; i < count; i++)
        checkpointer->manifest.outputs[i] =
            (struct manifest_entry){.target = job->files[i].resolved, .path = job->files[i].path};
    return STATUS_OK;
}

static enum status lock_outputs(struct checkpointer *checkpointer, struct arena *arena,
                                struct error *error) {
    for (size_t i = 0; i < checkpointer->manifest.count; i++) {
        const struct manifest_entry *output = &checkpointer->manifest.outputs[i];
        if (checkpointer->locks[i].path)
            continue;
        // Those of the path as written: where a link leads nowhere, a disk may not be mounted.
        const char *folder = path_folder(arena, output->path);
        TRY(folder ? file_make_folders(folder, error) : fail_memory(error));
        if (access(output->target, F_OK) != 0 && errno == ENAMETOOLONG)
            return fail_system(error, STATUS_FAILED, "cannot create %s", output->path);
        TRY(lock_output(&checkpointer->locks[i], output->target, output->path, checkpointer->holder,
                        arena, error));
    }
    return STATUS_OK;
}

// Only a run that has all its outputs may cost another its checkpoint.
static enum status claim_outputs(struct checkpointer *checkpointer, struct arena *arena,
                                 struct error *error) {
    TRY(lock_outputs(checkpointer, arena, error));
    for (size_t i = 0; i < checkpointer->manifest.count; i++) {
        if (checkpointer->locks[i].was_left)
            hidden_files_remove_others(checkpointer->manifest.outputs[i].target,
                                       checkpointer->manifest.token);
        checkpointer->locks[i].was_left = false;
    }
    return STATUS_OK;
}

static void forget_counts(struct outcome *outcome) {
    outcome->resumed_chunks = outcome->resumed_checked = 0;
    outcome->resumed_from_gpu = false;
}

// Leaves the outcome's outputs NULL unless that run's results still stand.
static enum status adopt_commit_record(struct checkpointer *checkpointer, struct error *error) {
    struct execution *execution = checkpointer->execution;
    struct outcome *outcome = execution->outcome;
    int renamed = 0;
    TRY(checkpoint_files_recover(&checkpointer->files, &renamed, error));
    if (renamed > 0)
        execution_notify(execution, "%s", checkpoint_files_describe_recovery(renamed).text);
    struct serializer serializer;
    struct output_manifest manifest;
    double checked_share = 0;
    checkpoint_files_read(&checkpointer->files, checkpointer->files.commit_record, &serializer,
                          &manifest, &outcome->arena);
    snapshot_serialize_conditions(execution, &serializer, &checked_share);
    if (serializer.error.status == STATUS_OK && !output_manifest_is_published(&manifest))
        fail(&serializer.error, STATUS_FAILED, "its outputs have changed since");
    if (!execution->request->fresh)
        snapshot_serialize_result(execution, &serializer);
    serializer_close(&serializer);
    if (outcome->outputs) {
        execution_notify(execution, "resumed: an earlier run had finished all but its record");
        outcome->last_checkpoint = checkpointer->files.commit_record;
        return STATUS_OK;
    }
    if (!execution->request->fresh)
        execution_notify(execution, "starting over, without the checkpoint: %s",
                         serializer.error.message);
    forget_counts(outcome);
    unlink(checkpointer->files.commit_record);
    return STATUS_OK;
}

static void restore(struct checkpointer *checkpointer, struct serializer *serializer) {
    struct execution *execution = checkpointer->execution;
    struct staging staging = {checkpointer->manifest.token, .resumes = true};
    if (outputs_open(&execution->outputs, execution->plan->job, &staging,
                     &execution->outcome->arena, &serializer->error) == STATUS_OK &&
        saved_wholes_open(&checkpointer->wholes, execution->plan, checkpointer->files.arrays, true,
                          &serializer->error) == STATUS_OK)
        snapshot_serialize_progress(execution, serializer, &checkpointer->wholes);
}

static void start_over(struct checkpointer *checkpointer) {
    struct execution *execution = checkpointer->execution;
    checkpointer_void(checkpointer);
    outputs_close(&execution->outputs, true);
    saved_wholes_close(&checkpointer->wholes, execution->plan);
    forget_counts(execution->outcome);
    for (size_t i = 0; i < checkpointer->manifest.count; i++)
        hidden_files_remove(checkpointer->manifest.outputs[i].target, checkpointer->manifest.token);
}

// Fails for a cause that is not the checkpoint's, and that the next run may not meet.
static enum status check_shortage(const struct serializer *serializer, struct error *error) {
    if (serializer->error.status == STATUS_INTERRUPTED || error_is_shortage(&serializer->error))
        *error = serializer->error;
    return error->status;
}

// Sets `has_checkpoint` if the run goes on from it. A failure leaves it for the next run.
static enum status adopt_progress(struct checkpointer *checkpointer, struct serializer *serializer,
                                  struct error *error) {
    struct execution *execution = checkpointer->execution;
    struct outcome *outcome = execution->outcome;
    struct output_manifest manifest;
    double checked_share = 0;
    checkpoint_files_read(&checkpointer->files, checkpointer->files.progress, serializer, &manifest,
                          &outcome->arena);
    snapshot_serialize_conditions(execution, serializer, &checked_share);
    checkpointer->has_checkpoint = true;
    TRY(check_shortage(serializer, error));
    if (serializer->error.status != STATUS_OK) {
        checkpointer->has_checkpoint = false;
        checkpoint_files_discard(&checkpointer->files);
        return STATUS_OK;
    }
    checkpointer->manifest.token = manifest.token;
    TRY(claim_outputs(checkpointer, &outcome->arena, error));
    restore(checkpointer, serializer);
    TRY(check_shortage(serializer, error));
    if (serializer->error.status != STATUS_OK) {
        start_over(checkpointer);
        return STATUS_OK;
    }
    checkpointer->checked_share = fmin(checkpointer->checked_share, checked_share);
    checkpointer->stored_chunks = outcome->resumed_chunks;
    execution_notify(execution, "resumed from a checkpoint, with %" PRId64 " chunk%s done",
                     outcome->resumed_chunks, outcome->resumed_chunks == 1 ? "" : "s");
    return STATUS_OK;
}

// The same run may be going on in another process, and then its outputs' locks say so. If they are
// free it has just ended, and may have left a checkpoint. Without outputs, both can go on.
static enum status try_locking_files(struct checkpointer *checkpointer, struct error *error) {
    if (checkpoint_files_lock(&checkpointer->files, checkpointer->holder, &(struct error){0}) ==
        STATUS_OK)
        return STATUS_OK;
    TRY(lock_outputs(checkpointer, &checkpointer->execution->outcome->arena, error));
    checkpointer_unlock_outputs(checkpointer);
    checkpoint_files_lock(&checkpointer->files, checkpointer->holder, &(struct error){0});
    return checkpointer->files.lock.path ? STATUS_OK : interrupt_check(error);
}

static enum status adopt_earlier_work(struct checkpointer *checkpointer, struct error *error) {
    struct execution *execution = checkpointer->execution;
    if (checkpoint_files_exist(&checkpointer->files))
        TRY(try_locking_files(checkpointer, error));
    if (!checkpointer->files.lock.path)
        return STATUS_OK;
    if (access(checkpointer->files.commit_record, F_OK) == 0)
        return adopt_commit_record(checkpointer, error);
    if (execution->request->fresh || access(checkpointer->files.progress, F_OK) != 0) {
        checkpoint_files_discard(&checkpointer->files);
        return STATUS_OK;
    }
    struct serializer serializer;
    if (adopt_progress(checkpointer, &serializer, error) == STATUS_OK &&
        !checkpointer->has_checkpoint)
        execution_notify(execution, "starting over, without the checkpoint: %s",
                         serializer.error.message);
    serializer_close(&serializer);
    return error->status;
}

enum status checkpointer_open(struct checkpointer *checkpointer, struct error *error) {
    struct execution *execution = checkpointer->execution;
    const struct run_request *request = execution->request;
    struct arena *arena = &execution->outcome->arena;
    checkpointer->checked_share = assured_share(execution->validation, execution->has_gpus);
    TRY(list_outputs(checkpointer, arena, error));
    if (request->logs && !request->digests_only) {
        TRY(checkpoint_files_locate(&checkpointer->files, request->logs,
                                    fingerprint_job_key(request->plan->job), arena, error));
        checkpointer->can_store = true;
        TRY(adopt_earlier_work(checkpointer, error));
    }
    checkpointer->stored_at = system_seconds();
    if (checkpointer->has_checkpoint || execution->outcome->outputs)
        return STATUS_OK;
    checkpointer->manifest.token = system_random_word() | 1;
    TRY(claim_outputs(checkpointer, arena, error));
    struct staging staging = {.token = checkpointer->manifest.token};
    TRY(outputs_open(&execution->outputs, request->plan->job,
                     request->digests_only ? NULL : &staging, arena, error));
    return execution_enter_pass(execution, 0, error);
}
