// keeper_open: what becomes of the things that an earlier run left.
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "run/checkpoint/checkpointer.h"
#include "run/checkpoint/fingerprints.h"

static enum status list_outputs(struct keeper *keeper, struct arena *arena, struct error *error) {
    const struct run_request *request = keeper->execution->request;
    const struct job *job = request->plan->job;
    size_t count = request->digests_only ? 0 : job->file_count;
    keeper->holder = arena_format(arena, "run %s of %s", request->id ? request->id : "", job->path);
    keeper->locks = arena_allocate(arena, count, sizeof *keeper->locks);
    keeper->roster.outputs = arena_allocate(arena, count, sizeof *keeper->roster.outputs);
    if (!keeper->holder || !keeper->locks || !keeper->roster.outputs)
        return fail_memory(error);
    keeper->roster.count = count;
    for (size_t i = 0; i < count; i++)
        keeper->roster.outputs[i] =
            (struct listed_output){.target = job->files[i].resolved, .path = job->files[i].path};
    return STATUS_OK;
}

static enum status lock_outputs(struct keeper *keeper, struct arena *arena, struct error *error) {
    for (size_t i = 0; i < keeper->roster.count; i++) {
        const struct listed_output *output = &keeper->roster.outputs[i];
        if (keeper->locks[i].path)
            continue;
        // Those of the path as written: where a link leads nowhere, a disk may not be mounted.
        const char *folder = path_folder(arena, output->path);
        TRY(folder ? file_make_folders(folder, error) : fail_memory(error));
        if (access(output->target, F_OK) != 0 && errno == ENAMETOOLONG)
            return fail_system(error, STATUS_FAILED, "cannot create %s", output->path);
        TRY(lock_output(&keeper->locks[i], output->target, output->path, keeper->holder, arena,
                        error));
    }
    return STATUS_OK;
}

// Only a run that has all its outputs may cost another its checkpoint.
static enum status claim_outputs(struct keeper *keeper, struct arena *arena, struct error *error) {
    TRY(lock_outputs(keeper, arena, error));
    for (size_t i = 0; i < keeper->roster.count; i++) {
        if (keeper->locks[i].was_left)
            hidden_files_remove_others(keeper->roster.outputs[i].target, keeper->roster.token);
        keeper->locks[i].was_left = false;
    }
    return STATUS_OK;
}

static void forget_counts(struct outcome *outcome) {
    outcome->resumed_chunks = outcome->resumed_checked = 0;
    outcome->resumed_from_gpu = false;
}

// Leaves the outcome's outputs NULL unless that run's results still stand.
static enum status adopt_ending(struct keeper *keeper, struct error *error) {
    struct execution *execution = keeper->execution;
    struct outcome *outcome = execution->outcome;
    int renamed = 0;
    TRY(shelf_recover(&keeper->shelf, &renamed, error));
    if (renamed > 0)
        execution_notify(execution, "%s", describe_recovery(renamed).text);
    struct tape tape;
    struct roster roster;
    double checked_share = 0;
    shelf_read(&keeper->shelf, keeper->shelf.ending, &tape, &roster, &outcome->arena);
    transfer_conditions(execution, &tape, &checked_share);
    if (tape.error.status == STATUS_OK && !roster_is_published(&roster))
        fail(&tape.error, STATUS_FAILED, "its outputs have changed since");
    if (!execution->request->fresh)
        transfer_ending(execution, &tape);
    tape_close(&tape);
    if (outcome->outputs) {
        execution_notify(execution, "resumed: an earlier run had finished all but its record");
        outcome->last_checkpoint = keeper->shelf.ending;
        return STATUS_OK;
    }
    if (!execution->request->fresh)
        execution_notify(execution, "starting over, without the checkpoint: %s",
                         tape.error.message);
    forget_counts(outcome);
    unlink(keeper->shelf.ending);
    return STATUS_OK;
}

static void restore(struct keeper *keeper, struct tape *tape) {
    struct execution *execution = keeper->execution;
    struct staging staging = {keeper->roster.token, .resumes = true};
    if (outputs_open(&execution->outputs, execution->plan->job, &staging,
                     &execution->outcome->arena, &tape->error) == STATUS_OK &&
        saved_wholes_open(&keeper->wholes, execution->plan, keeper->shelf.arrays, true,
                          &tape->error) == STATUS_OK)
        transfer_progress(execution, tape, &keeper->wholes);
}

static void start_over(struct keeper *keeper) {
    struct execution *execution = keeper->execution;
    keeper_void(keeper);
    outputs_close(&execution->outputs, true);
    saved_wholes_close(&keeper->wholes, execution->plan);
    forget_counts(execution->outcome);
    for (size_t i = 0; i < keeper->roster.count; i++)
        hidden_files_remove(keeper->roster.outputs[i].target, keeper->roster.token);
}

static bool is_shortage(const struct error *error) {
    static const int causes[] = {ENOSPC, EDQUOT, ENOMEM, EMFILE, ENFILE};
    const char *cause = strrchr(error->message, ':');
    char buffer[128];
    for (size_t i = 0; cause && cause[1] && i < COUNT_OF(causes); i++)
        if (strcmp(cause + 2, strerror_r(causes[i], buffer, sizeof buffer)) == 0)
            return true;
    struct error memory = {0};
    fail_memory(&memory);
    return strcmp(error->message, memory.message) == 0;
}

// Fails for a cause that is not the checkpoint's, and that the next run may not meet.
static enum status check_shortage(const struct tape *tape, struct error *error) {
    if (tape->error.status == STATUS_INTERRUPTED || is_shortage(&tape->error))
        *error = tape->error;
    return error->status;
}

// Sets `has_checkpoint` if the run goes on from it. A failure leaves it for the next run.
static enum status adopt_progress(struct keeper *keeper, struct tape *tape, struct error *error) {
    struct execution *execution = keeper->execution;
    struct outcome *outcome = execution->outcome;
    struct roster roster;
    double checked_share = 0;
    shelf_read(&keeper->shelf, keeper->shelf.progress, tape, &roster, &outcome->arena);
    transfer_conditions(execution, tape, &checked_share);
    keeper->has_checkpoint = true;
    TRY(check_shortage(tape, error));
    if (tape->error.status != STATUS_OK) {
        keeper->has_checkpoint = false;
        shelf_discard(&keeper->shelf);
        return STATUS_OK;
    }
    keeper->roster.token = roster.token;
    TRY(claim_outputs(keeper, &outcome->arena, error));
    restore(keeper, tape);
    TRY(check_shortage(tape, error));
    if (tape->error.status != STATUS_OK) {
        start_over(keeper);
        return STATUS_OK;
    }
    keeper->checked_share = fmin(keeper->checked_share, checked_share);
    keeper->stored_chunks = outcome->resumed_chunks;
    execution_notify(execution, "resumed from a checkpoint, with %" PRId64 " chunk%s done",
                     outcome->resumed_chunks, outcome->resumed_chunks == 1 ? "" : "s");
    return STATUS_OK;
}

// The same run may be going on in another process, and then its outputs' locks say so. If they are
// free it has just ended, and may have left a checkpoint. Without outputs, both can go on.
static enum status try_shelf(struct keeper *keeper, struct error *error) {
    if (shelf_take(&keeper->shelf, keeper->holder, &(struct error){0}) == STATUS_OK)
        return STATUS_OK;
    TRY(lock_outputs(keeper, &keeper->execution->outcome->arena, error));
    keeper_unlock_outputs(keeper);
    shelf_take(&keeper->shelf, keeper->holder, &(struct error){0});
    return keeper->shelf.lock.path ? STATUS_OK : run_check_interrupt(error);
}

static enum status look_on_shelf(struct keeper *keeper, struct error *error) {
    struct execution *execution = keeper->execution;
    if (shelf_is_used(&keeper->shelf))
        TRY(try_shelf(keeper, error));
    if (!keeper->shelf.lock.path)
        return STATUS_OK;
    if (access(keeper->shelf.ending, F_OK) == 0)
        return adopt_ending(keeper, error);
    if (execution->request->fresh || access(keeper->shelf.progress, F_OK) != 0) {
        shelf_discard(&keeper->shelf);
        return STATUS_OK;
    }
    struct tape tape;
    if (adopt_progress(keeper, &tape, error) == STATUS_OK && !keeper->has_checkpoint)
        execution_notify(execution, "starting over, without the checkpoint: %s",
                         tape.error.message);
    tape_close(&tape);
    return error->status;
}

enum status keeper_open(struct keeper *keeper, struct error *error) {
    struct execution *execution = keeper->execution;
    const struct run_request *request = execution->request;
    struct arena *arena = &execution->outcome->arena;
    keeper->checked_share = assured_share(execution->validation, execution->has_gpus);
    TRY(list_outputs(keeper, arena, error));
    if (request->logs && !request->digests_only) {
        TRY(shelf_locate(&keeper->shelf, request->logs, job_key(request->plan->job), arena, error));
        keeper->can_store = true;
        TRY(look_on_shelf(keeper, error));
    }
    keeper->stored_at = system_seconds();
    if (keeper->has_checkpoint || execution->outcome->outputs)
        return STATUS_OK;
    keeper->roster.token = system_random_word() | 1;
    TRY(claim_outputs(keeper, arena, error));
    struct staging staging = {.token = keeper->roster.token};
    TRY(outputs_open(&execution->outputs, request->plan->job,
                     request->digests_only ? NULL : &staging, arena, error));
    return execution_enter_pass(execution, 0, error);
}
