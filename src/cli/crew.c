#include "cli/crew.h"

#include <stdlib.h>
#include <string.h>

#include "cli/agreement.h"
#include "machine/ranks.h"
#include "run/run.h"

struct call {
    bool dismisses;
    enum status status; // to exit with
    struct validation validation;
    size_t param_count;
};

// A follower's copy is in `arena`. NULL stays NULL.
static void share_text(const char **text, struct arena *arena) {
    size_t size = ranks_own() == LEADER && *text ? strlen(*text) + 1 : 0;
    ranks_broadcast(&size, sizeof size);
    char *copy = size ? ranks_require_memory(arena_allocate(arena, size, 1)) : NULL;
    if (copy && ranks_own() == LEADER)
        memcpy(copy, *text, size);
    ranks_broadcast(copy, size);
    *text = copy;
}

// Returns copies in `arena`, on the leader too. The others pass NULL.
static struct job_param *share_params(const struct job_param *params, size_t count,
                                      struct arena *arena) {
    struct job_param *copies = ranks_require_memory(arena_allocate(arena, count, sizeof *copies));
    for (size_t i = 0; i < count; i++) {
        if (params)
            copies[i] = params[i];
        ranks_broadcast(&copies[i], sizeof copies[i]);
        share_text(&copies[i].name, arena);
        share_text(&copies[i].text, arena);
        share_text(&copies[i].spelling, arena);
    }
    return copies;
}

enum status crew_assemble(struct batch *batch, struct error *error) {
    TRY(agree_on_version(error));
    struct prepared_job none = {0};
    struct error devices = {0};
    batch_find_devices(batch, &none, &devices);
    return agree_on_command(batch->options, &devices, error);
}

enum status crew_call(const struct prepared_job *prepared, struct error *error) {
    const struct job *job = &prepared->job;
    struct call call = {.validation = prepared->validation, .param_count = job->param_count};
    struct arena arena = {0};
    const char *path = job->path;
    ranks_broadcast(&call, sizeof call);
    share_text(&path, &arena);
    share_params(job->params, job->param_count, &arena);
    arena_free(&arena);
    agree_on_run(job->text, prepared, &(struct error){0}, error);
    return error->status == STATUS_INVALID ? error_locate(error, (struct place){.file = job->path})
                                           : error->status;
}

void crew_dismiss(enum status status) {
    ranks_broadcast(&(struct call){.dismisses = true, .status = status}, sizeof(struct call));
}

static void abandon(void *context, const struct outcome *outcome) {
    (void)context;
    ranks_abort(&outcome->error);
}

static void run_as_follower(const struct batch *batch, const struct prepared_job *prepared) {
    struct outcome outcome = {0};
    run_plan(&(struct run_request){.plan = &prepared->plan,
                                   .machine = &batch->machine,
                                   .validation = prepared->validation,
                                   .has_ranks = true,
                                   .abandon = abandon,
                                   .gpu_timeout = batch->options->settings.gpu_timeout},
             &outcome);
    outcome_free(&outcome);
}

static void answer(struct batch *batch, const struct call *call) {
    struct arena arena = {0};
    const char *path = NULL;
    share_text(&path, &arena);
    const struct job_param *params = share_params(NULL, call->param_count, &arena);
    struct document document = {0};
    struct prepared_job prepared = {.validation = call->validation};
    const struct machine *machine = &batch->machine;
    struct error own = {0}, verdict = {0};
    if (document_load(&document, &arena, path, &own) == STATUS_OK &&
        job_open_text(&prepared.job, path, document.text, params, call->param_count, &own) ==
            STATUS_OK)
        batch_plan(batch, &machine, &prepared, &own);
    if (agree_on_run(document.text, &prepared, &own, &verdict) == STATUS_OK)
        run_as_follower(batch, &prepared);
    prepared_job_free(&prepared);
    arena_free(&arena);
}

enum status crew_serve(struct batch *batch) {
    if (batch->options->settings.host_memory)
        sources_fit_budget(batch->options->settings.host_memory);
    for (;;) {
        struct call call;
        ranks_broadcast(&call, sizeof call);
        if (call.dismisses)
            return call.status;
        answer(batch, &call);
    }
}
