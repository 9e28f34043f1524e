// gpubatch replay
#include <string.h>

#include "base/printable.h"
#include "batch/batch.h"
#include "cli/commands.h"
#include "cli/signals.h"
#include "cli/terminal.h"
#include "device/twin.h"
#include "job/language/user_kernels.h"
#include "report/differences.h"
#include "report/report.h"
#include "report/watch.h"

// Starts zeroed.
struct replay {
    struct stored_run then, now;
    struct job job;
    struct machine machine;
    struct plan plan;
    struct validation validation;
    struct outcome outcome;
    struct differences differences;
    bool compared;
};

static enum status prepare(struct replay *replay, const struct settings *settings,
                           struct error *error) {
    const struct stored_run *then = &replay->then;
    if (job_open_text(&replay->job, then->job_path, then->job_text, then->params, then->param_count,
                      error) != STATUS_OK) {
        terminal_format_notice("cannot open the job of %s; lines below count in its job_text",
                               then->path);
        return error->status;
    }
    replay->validation =
        settings->overrides_validation ? settings->validation : replay->job.validation;
    TRY(machine_resolve(&replay->machine, settings, error));
    if (replay->machine.fell_back)
        terminal_format_notice("using the CPU: %s", replay->machine.survey.problem);
    TRY(machine_plan(&replay->machine, &replay->job, replay->validation, &replay->plan, error));
    return compile_user_kernels(&replay->machine, &replay->job, error);
}

// An expectation that fails is a result like any other, and may have failed then too.
static enum status run_again(struct replay *replay, struct error *error) {
    struct run_request request = {.plan = &replay->plan,
                                  .machine = &replay->machine,
                                  .validation = replay->validation,
                                  .digests_only = true,
                                  .notify = terminal_print_notice};
    struct watch watch;
    watch_start(&watch, &request, &replay->outcome);
    enum status status = run_plan(&request, &replay->outcome);
    watch_stop(&watch);
    if (status != STATUS_OK && status != STATUS_EXPECTATION_FAILED)
        *error = replay->outcome.error;
    return error->status;
}

// Through a record of the new run, so that both sides are described in the same way.
static enum status compare(struct replay *replay, struct error *error) {
    struct report report = {.job = &replay->job,
                            .machine = &replay->machine,
                            .plan = &replay->plan,
                            .validation = replay->validation,
                            .outcome = &replay->outcome};
    struct text record = {0};
    if (write_record(&report, false, &record, error) == STATUS_OK)
        stored_run_parse(&replay->now, "the replay's record", &record, error);
    text_free(&record);
    TRY(error->status);
    TRY(differences_find(&replay->differences, &replay->then, &replay->now, error));
    replay->compared = true;
    return STATUS_OK;
}

static enum status replay_record(struct replay *replay, const struct options *options,
                                 struct error *error) {
    if (options->operand_count != 1)
        return fail(error, STATUS_INVALID, "replay takes one record: a run.json or its folder");
    if (options->settings.host_memory)
        sources_fit_budget(options->settings.host_memory);
    TRY(signals_catch(error));
    TRY(stored_run_load(&replay->then, options->operands[0], error));
    TRY(prepare(replay, &options->settings, error));
    TRY(run_again(replay, error));
    TRY(compare(replay, error));
    if (replay->differences.in_results > 0)
        return fail(error, STATUS_MISMATCH, "the results differ from those in %s",
                    replay->then.path);
    return STATUS_OK;
}

// The name of the job's inexact kernel after `*at`, which starts at 0; NULL after the last.
static const char *next_inexact(const struct job *job, size_t *at) {
    for (; job->kernels && *at < job->kernels->kernel_count; ++*at)
        if (job->kernels->kernels[*at].inexact)
            return job->kernels->kernels[(*at)++].name;
    return NULL;
}

static void write_difference(const struct difference *difference, struct text *text) {
    text_format(text, "  %s%s", difference->kind, difference->name ? " " : "");
    text_append_printable(text, difference->name ? difference->name : "");
    if (difference->path) {
        text_format(text, ", ");
        text_append_printable(text, difference->path);
    }
    text_format(text, ": ");
    text_append_printable(text, difference->cause);
    text_format(text, "\n");
}

static void write_result(const struct replay *replay, struct text *text) {
    const struct differences *found = &replay->differences;
    size_t outputs = replay->job.output_count, at = 0;
    text_append_printable(text, replay->then.job);
    if (found->in_results > 0)
        text_format(text, ": the bits differ\n");
    else
        text_format(text, ": the bits match, in %zu output%s%s\n", outputs, outputs == 1 ? "" : "s",
                    found->count > 0 ? ", although:" : "");
    for (size_t i = 0; i < found->count; i++)
        write_difference(&found->list[i], text);
    if (found->in_results == 0)
        return;
    if (found->in_results == found->count)
        text_format(text, "  no input differs in size or time, and no kernel's source differs\n");
    for (const char *name = NULL; (name = next_inexact(&replay->job, &at));)
        text_format(text,
                    "  kernel %s is inexact: what follows from it may differ between devices; the "
                    "record's `workers` lists those that ran\n",
                    name);
}

static void print_as_json(const struct replay *replay, const struct error *result,
                          struct error *error) {
    bool failed = false;
    struct json root = json_start(&failed);
    json_add_text(root, "record", replay->then.path);
    json_add_text(root, "id", replay->then.id);
    json_add_text(root, "job", replay->then.job);
    json_add_text(root, "status", status_name(result->status));
    json_add_text(root, "error", result->status ? result->message : NULL);
    if (replay->compared)
        json_add_bool(root, "match", replay->differences.in_results == 0);
    else
        json_add_text(root, "match", NULL);
    struct json list = json_add_list(root, "differences");
    for (size_t i = 0; i < replay->differences.count; i++) {
        const struct difference *difference = &replay->differences.list[i];
        struct json item = json_add_object(list, NULL);
        json_add_text(item, "kind", difference->kind);
        json_add_text(item, "name", difference->name);
        json_add_text(item, "path", difference->path);
        json_add_text(item, "cause", difference->cause);
    }
    struct json inexact = json_add_list(root, "inexact");
    size_t at = 0;
    for (const char *name = NULL; replay->compared && (name = next_inexact(&replay->job, &at));)
        json_add_text(inexact, NULL, name);
    terminal_print_json(root, error);
}

enum status command_replay(const struct options *options) {
    struct replay replay = {0};
    struct error result = {0}, printing = {0};
    replay_record(&replay, options, &result);
    if (options->json) {
        print_as_json(&replay, &result, &printing);
    } else if (replay.compared) {
        struct text text = {0};
        write_result(&replay, &text);
        terminal_print_text(&text, &printing);
    }
    arena_free(&replay.differences.arena);
    outcome_free(&replay.outcome);
    plan_free(&replay.plan);
    twins_unload(&replay.job);
    job_close(&replay.job);
    stored_run_free(&replay.now);
    stored_run_free(&replay.then);
    terminal_print_failure(&printing);
    return result.status != STATUS_OK ? terminal_print_failure(&result) : printing.status;
}
