#include "batch/ranks/rank_group.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/system/host.h"
#include "batch/ranks/agreement.h"
#include "batch/recovery/relaunch.h"
#include "machine/ranks.h"
#include "run/run.h"

// What the leader broadcasts to start a run, ahead of the job's path and params, or to end the
// command.
struct leader_message {
    bool is_last;       // no run follows
    enum status status; // in the last message, the status to exit with
    struct validation validation;
    size_t param_count;
};

// Sets `*text` on every rank to a copy, in `arena`, of the leader's. NULL is passed on as NULL.
static void broadcast_text(const char **text, struct arena *arena) {
    size_t size = ranks_own() == LEADER && *text ? strlen(*text) + 1 : 0;
    ranks_broadcast(&size, sizeof size);
    char *copy = size ? ranks_require_memory(arena_allocate(arena, size, 1)) : NULL;
    if (copy && ranks_own() == LEADER)
        memcpy(copy, *text, size);
    ranks_broadcast(copy, size);
    *text = copy;
}

// Returns, on every rank, a copy in `arena` of the leader's params. Followers pass NULL for them.
static struct job_param *broadcast_params(const struct job_param *params, size_t count,
                                          struct arena *arena) {
    struct job_param *copies = ranks_require_memory(arena_allocate(arena, count, sizeof *copies));
    for (size_t i = 0; i < count; i++) {
        if (params)
            copies[i] = params[i];
        ranks_broadcast(&copies[i], sizeof copies[i]);
        broadcast_text(&copies[i].name, arena);
        broadcast_text(&copies[i].text, arena);
        broadcast_text(&copies[i].spelling, arena);
    }
    return copies;
}

enum status rank_group_join(struct batch *batch, struct failover *failover, struct error *error) {
    TRY(agreement_check_version(error));
    struct error devices = {0};
    relaunch_take_over(failover, &devices);
    // All ranks find their devices together, so one that has failed must take part too.
    struct error found = {0};
    batch_find_devices(batch, &found);
    TRY(agreement_check_command(batch->request, devices.status ? &devices : &found, error));
    relaunch_list_devices(failover, &batch->machine);
    return STATUS_OK;
}

enum status rank_group_start_run(const struct prepared_job *prepared, struct error *error) {
    const struct job *job = &prepared->job;
    struct leader_message message = {.validation = prepared->validation,
                                     .param_count = job->param_count};
    struct arena arena = {0};
    const char *path = job->path;
    ranks_broadcast(&message, sizeof message);
    broadcast_text(&path, &arena);
    broadcast_params(job->params, job->param_count, &arena);
    arena_free(&arena);
    agreement_check_run(job->text, prepared, &(struct error){0}, error);
    return error->status == STATUS_INVALID ? error_locate(error, (struct place){.file = job->path})
                                           : error->status;
}

void rank_group_finish(enum status status) {
    ranks_broadcast(&(struct leader_message){.is_last = true, .status = status},
                    sizeof(struct leader_message));
}

static void abandon(void *context, const struct outcome *outcome) {
    (void)context;
    struct error error = outcome->result.error;
    snprintf(error.message, sizeof error.message, "rank %d on %.191s: %.1800s", ranks_own(),
             host_name().text, outcome->result.error.message);
    ranks_raise_alarm(&error);
}

static void run_as_follower(const struct batch *batch, const struct prepared_job *prepared) {
    struct outcome outcome = {0};
    run_plan(&(struct run_request){.plan = &prepared->plan,
                                   .machine = &batch->machine,
                                   .validation = prepared->validation,
                                   .has_ranks = true,
                                   .abandon = abandon,
                                   .gpu_timeout = batch->request->settings.gpu_timeout},
             &outcome);
    outcome_free(&outcome);
}

// Receives the rest of the leader's announcement, prepares that job, and runs it if all ranks
// agree.
static void follow_run(struct batch *batch, const struct leader_message *message) {
    struct arena arena = {0};
    const char *path = NULL;
    broadcast_text(&path, &arena);
    const struct job_param *params = broadcast_params(NULL, message->param_count, &arena);
    struct document document = {0};
    struct prepared_job prepared = {.validation = message->validation};
    struct error own = {0}, agreed = {0};
    if (document_load(&document, &arena, path, &own) == STATUS_OK &&
        job_open_text(&prepared.job, path, document.text, params, message->param_count, &own) ==
            STATUS_OK)
        prepared_job_plan(&prepared, batch, &own);
    if (agreement_check_run(document.text, &prepared, &own, &agreed) == STATUS_OK)
        run_as_follower(batch, &prepared);
    prepared_job_free(&prepared);
    arena_free(&arena);
}

enum status rank_group_serve(struct batch *batch) {
    for (;;) {
        struct leader_message message;
        ranks_broadcast(&message, sizeof message);
        if (message.is_last)
            return message.status;
        follow_run(batch, &message);
    }
}
