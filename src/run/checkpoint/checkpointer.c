#include "run/checkpoint/checkpointer.h"

#include <math.h>
#include <unistd.h>

#include "base/system.h"

double keeper_deadline(const struct keeper *keeper) {
    return keeper->can_store ? keeper->stored_at + keeper->execution->request->checkpoint_seconds
                             : INFINITY;
}

static void stop_storing(struct keeper *keeper, const struct error *cause) {
    keeper->can_store = false;
    execution_notify(keeper->execution, "going on without further checkpoints: %s", cause->message);
}

static bool take_shelf(struct keeper *keeper) {
    struct error error = {0};
    if (keeper->can_store && shelf_take(&keeper->shelf, keeper->holder, &error) != STATUS_OK)
        stop_storing(keeper, &error);
    return keeper->can_store;
}

static enum status store_progress(struct keeper *keeper, struct error *error) {
    struct execution *execution = keeper->execution;
    TRY(saved_wholes_open(&keeper->wholes, execution->plan, keeper->shelf.arrays, false, error));
    TRY(saved_wholes_update(&keeper->wholes, execution, error));
    struct tape tape;
    shelf_write(&keeper->shelf, &tape, &keeper->roster);
    transfer_conditions(execution, &tape, &keeper->checked_share);
    transfer_progress(execution, &tape, &keeper->wholes);
    tape_seal(&tape, keeper->shelf.progress);
    tape_close(&tape);
    *error = tape.error;
    return error->status;
}

enum status keeper_store(struct keeper *keeper, struct error *error) {
    struct execution *execution = keeper->execution;
    struct outcome *outcome = execution->outcome;
    int64_t chunks = outcome_sum(outcome, execution->machine).chunks;
    if (chunks == keeper->stored_chunks || !take_shelf(keeper))
        return STATUS_OK;
    double start = system_seconds();
    // A failed sync ends the run. The last checkpoint stays good: the next run writes all the rest
    // again, so it relies on no page that the cache has and the disk lacks.
    TRY(outputs_keep(&execution->outputs, error));
    struct error storing = {0};
    if (store_progress(keeper, &storing) == STATUS_OK) {
        keeper->has_checkpoint = true;
        keeper->stored_chunks = chunks;
        outcome->checkpoints++;
        if (execution->request->after_checkpoint)
            execution->request->after_checkpoint(execution->request->context);
    } else {
        stop_storing(keeper, &storing);
    }
    keeper->stored_at = system_seconds();
    outcome->checkpoint_seconds += keeper->stored_at - start;
    return STATUS_OK;
}

void keeper_void(struct keeper *keeper) {
    keeper->has_checkpoint = false;
    if (keeper->shelf.lock.path)
        shelf_drop_progress(&keeper->shelf);
}

static void store_ending(struct keeper *keeper) {
    struct tape tape;
    shelf_write(&keeper->shelf, &tape, &keeper->roster);
    transfer_conditions(keeper->execution, &tape, &keeper->checked_share);
    transfer_ending(keeper->execution, &tape);
    if (tape_seal(&tape, keeper->shelf.ending) == STATUS_OK) {
        keeper->execution->outcome->last_checkpoint = keeper->shelf.ending;
    } else {
        unlink(keeper->shelf.ending);
        stop_storing(keeper, &tape.error);
    }
    tape_close(&tape);
}

static enum status make_durable(struct keeper *keeper, bool with_ending, struct error *error) {
    struct execution *execution = keeper->execution;
    for (size_t i = 0; i < execution->outputs.file_count; i++)
        TRY(staged_file_make_durable(&execution->outputs.files[i], error));
    if (!with_ending)
        return STATUS_OK;
    TRY(roster_identify(&keeper->roster, &execution->outcome->arena, error));
    store_ending(keeper);
    return STATUS_OK;
}

enum status keeper_publish(struct keeper *keeper, struct error *error) {
    struct outcome *outcome = keeper->execution->outcome;
    // One rename, after less than a checkpoint's worth of work, needs no note.
    bool with_ending = (keeper->has_checkpoint || keeper->roster.count > 1) && take_shelf(keeper);
    TRY(make_durable(keeper, with_ending, error));
    // Without an ending, nothing would tell the next run that the hidden files have moved.
    if (!outcome->last_checkpoint)
        keeper_void(keeper);
    bool undone = false;
    if (roster_publish(&keeper->roster, &outcome->arena, &undone, error) == STATUS_OK || !undone)
        keeper_void(keeper);
    if (error->status != STATUS_OK) {
        run_conclude(outcome);
        outcome->last_checkpoint = NULL;
    }
    return error->status;
}

void keeper_close(struct keeper *keeper) {
    struct execution *execution = keeper->execution;
    execution->outcome->can_resume = keeper->has_checkpoint;
    saved_wholes_close(&keeper->wholes, execution->plan);
    if (!keeper->has_checkpoint)
        keeper_void(keeper);
    outputs_close(&execution->outputs, !keeper->has_checkpoint);
    // So whoever gets the outputs also finds the shelf free.
    shelf_release(&keeper->shelf);
    keeper_unlock_outputs(keeper);
}

void keeper_unlock_outputs(struct keeper *keeper) {
    for (size_t i = 0; i < keeper->roster.count; i++)
        lock_release(&keeper->locks[i], keeper->has_checkpoint || keeper->locks[i].was_left);
}

void keeper_abandon(struct keeper *keeper) {
    lock_abandon(&keeper->shelf.lock);
    for (size_t i = 0; i < keeper->roster.count; i++)
        lock_abandon(&keeper->locks[i]);
}
