#include "batch/replay.h"

#include "report/report.h"
#include "report/watch.h"

static enum status prepare(struct replay *replay, struct error *error) {
    const struct stored_run *then = &replay->then;
    if (prepared_job_open_text(&replay->prepared, &replay->batch, then->job_path, then->job_text,
                               then->params, then->param_count, error) != STATUS_OK) {
        request_notify(replay->batch.request,
                       "cannot open the job of %s; lines below count in its job_text", then->path);
        return error->status;
    }
    return prepared_job_plan(&replay->prepared, &replay->batch, error);
}

// Leaves the error of a hung run to a new process, which reports it like any other.
static void abandon(void *context, const struct outcome *outcome) {
    struct replay *replay = context;
    *replay->hang = outcome->result.error;
    replay->batch.request->callbacks->request_restart();
    request_end_process(replay->batch.request, replay->hang->status);
}

// Runs the plan without writing outputs. A failed expectation is no error here: it is a result to
// compare, and may have failed in the recorded run too.
static enum status run_again(struct replay *replay, struct error *error) {
    struct run_request request = {.plan = &replay->prepared.plan,
                                  .machine = &replay->batch.machine,
                                  .validation = replay->prepared.validation,
                                  .digests_only = true,
                                  .gpu_timeout = replay->batch.request->settings.gpu_timeout,
                                  .abandon = abandon,
                                  .context = replay,
                                  .notify = replay->batch.request->callbacks->notice};
    do {
        struct watch watch;
        watch_start(&watch, &request, &replay->outcome);
        run_plan(&request, &replay->outcome);
        watch_stop(&watch);
    } while (prepared_job_plan_smaller(&replay->prepared, &replay->batch, request.machine,
                                       &replay->outcome));
    enum status status = replay->outcome.result.error.status;
    const struct error *own = &replay->outcome.result.error;
    if (own->cause == CAUSE_GPU_FAULT && request.machine->limits.concurrency.gpus > 1)
        return fail_after(error, own,
                          "%.1900s; another GPU may be the cause, and `gpubatch devices --check` "
                          "tests each alone",
                          own->message);
    if (status != STATUS_OK && status != STATUS_EXPECTATION_FAILED)
        *error = *own;
    return error->status;
}

// Writes a record of the new run and compares the two records, so that both runs are described in
// the same way.
static enum status compare(struct replay *replay, struct error *error) {
    struct report report = {.job = &replay->prepared.job,
                            .machine = &replay->batch.machine,
                            .plan = &replay->prepared.plan,
                            .validation = replay->prepared.validation,
                            .outcome = &replay->outcome};
    struct text record = {0};
    if (report_write_record(&report, false, &record, error) == STATUS_OK)
        stored_run_parse(&replay->now, "the replay's record", &record, error);
    text_free(&record);
    TRY(error->status);
    TRY(differences_find(&replay->differences, &replay->then, &replay->now, error));
    replay->compared = true;
    return STATUS_OK;
}

static enum status supervise(struct replay *replay, struct error *error) {
    const struct batch_request *request = replay->batch.request;
    struct supervision supervision = {.shared_bytes = sizeof *replay->hang,
                                      .gpu_timeout = request->settings.gpu_timeout,
                                      .catches_signals = true};
    void *memory = NULL;
    if (settings_name_gpus(&request->settings))
        TRY(request->callbacks->supervise(supervision, &memory, error));
    replay->hang = memory;
    return STATUS_OK;
}

enum status replay_run(struct replay *replay, const struct batch_request *request,
                       const char *record, struct error *error) {
    batch_init(&replay->batch, request);
    TRY(supervise(replay, error));
    TRY(request->callbacks->catch_signals(error));
    TRY(stored_run_load(&replay->then, record, error));
    if (replay->hang && replay->hang->status != STATUS_OK) {
        *error = *replay->hang;
        return error->status;
    }
    TRY(prepare(replay, error));
    TRY(run_again(replay, error));
    TRY(compare(replay, error));
    if (replay->differences.in_results > 0)
        return fail(error, STATUS_MISMATCH, "the results differ from those in %s",
                    replay->then.path);
    return STATUS_OK;
}

void replay_free(struct replay *replay) {
    arena_free(&replay->differences.arena);
    outcome_free(&replay->outcome);
    prepared_job_free(&replay->prepared);
    stored_run_free(&replay->now);
    stored_run_free(&replay->then);
}
