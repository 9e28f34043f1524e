#include "batch/points/point.h"

#include <stdio.h>
#include <string.h>

#include "base/display/printable.h"
#include "base/system.h"
#include "base/threads/interrupt.h"
#include "batch/ranks/rank_group.h"
#include "batch/recovery/restart.h"
#include "device/trace.h"
#include "machine/ranks.h"
#include "report/watch.h"

// Returns the point's key in the journal, from its job file and params. If point_paths_find could
// not read the params, the point's position in the sweep stands for them.
static struct label journal_key(const struct point *point, bool has_paths) {
    struct fingerprint key = {0};
    if (has_paths) {
        fingerprint_add_text(&key, fingerprint_job_key(&point->paths.job).text);
    } else {
        fingerprint_add_path(&key, point->context->sweep->path);
        fingerprint_add(&key, &point->index, sizeof point->index);
    }
    fingerprint_add(&key, &point->context->repeats, sizeof point->context->repeats);
    return fingerprint_text(key);
}

// Starts the output of a sweep's point with its number and its values.
static void write_heading(struct point *point) {
    if (point->context->sweep->axis_count == 0 || point->prepared.job.swept_count == 0)
        return;
    text_format(&point->output, "point %zu of %zu: ", point->index + 1,
                point->context->sweep->point_count);
    text_append_printable(&point->output, sweep_point_label(&point->prepared.job).text);
    text_format(&point->output, "\n");
}

// Takes over the result of the journal's entry, if that still holds, and returns whether it did.
// A mismatch is reused too: a command that a scheduler repeats must not make it pass by chance.
static bool reuse_earlier_run(struct point *point, const struct journal_entry *entry) {
    const struct batch_request *request = point->context->batch->request;
    const struct job *job = &point->prepared.job;
    enum status status = (enum status)entry->status;
    bool suffices =
        entry->assured_share >= fingerprint_assured_share(point->prepared.validation, true);
    if (!(status == STATUS_MISMATCH || (status == STATUS_OK && suffices)) || !entry->state[0] ||
        strcmp(journal_state(job, status).text, entry->state) != 0)
        return false;
    bool found = run_folder_load_record(&point->run_folder, request->settings.logs, entry->id,
                                        status, &point->output);
    if (!found || !request->json)
        text_free(&point->output);
    if (!found)
        return false;
    if (!request->json) {
        write_heading(point);
        text_append_printable(&point->output, job->name);
        text_format(&point->output, ": %s earlier, not redone\n  record: %s\n", status_name(status),
                    point->run_folder.record);
    }
    if (status == STATUS_MISMATCH) {
        fail(&point->outcome.result.error, status,
             "a mismatch in the run %s is not retried; --fresh does so", entry->id);
        error_locate(&point->outcome.result.error, (struct place){.file = job->path});
    }
    return true;
}

// Fails the point if one of its inputs is stale. This replaces any other error of the job, since
// that may come from the stale input.
static void skip_if_stale(struct point *point) {
    const struct job *job = &point->prepared.job;
    struct stale_input input = {0};
    struct error error = {0};
    if (point->context->sweep->error.status != STATUS_OK)
        return;
    stale_files_find(&point->context->batch->stale, &point->paths, job, &input, &error);
    if (input.path) {
        fail(&error, STATUS_FAILED, "skipped: %s is %s, because %s did not write it", input.path,
             input.missing ? "missing" : "old", input.writer);
        error_locate(&error, (struct place){.file = job->path});
        point->report.skipped = true;
    }
    if (error.status != STATUS_OK)
        point->outcome.result.error = error;
}

// Whether the point may run in a slot. This starts the slots when a point could first use them.
static bool suits_a_slot(const struct point *point) {
    struct sweep_context *context = point->context;
    const struct sweep *sweep = context->sweep;
    if (!context->may_use_slots || sweep->reads_others[point->index])
        return false;
    if (!context->slots_tried)
        sweep_slots_start(&context->slots, &context->batch->machine,
                          &context->batch->request->settings, sweep->point_count - point->index);
    context->slots_tried = true;
    return context->slots.pool &&
           partition_suits_job(&point->prepared.job, sweep_slots_max_open_points(&context->slots));
}

static enum status plan_point(struct point *point, struct error *error) {
    struct sweep_context *context = point->context;
    struct batch *batch = context->batch;
    // The time to find the devices goes into the record of the first point that needs them.
    bool is_first = !batch->resolved;
    batch_find_devices(batch, error);
    if (is_first)
        point->outcome.statistics.stage_seconds[STAGE_START] = batch->machine.survey_seconds;
    TRY(error->status);
    bool fits_slot = false;
    if (suits_a_slot(point))
        TRY(prepared_job_plan_for_part(&point->prepared, batch, context->slots.partition.machines,
                                       &fits_slot, error));
    else
        TRY(prepared_job_plan(&point->prepared, batch, error));
    point->in_slot = fits_slot;
    point->report.plan = &point->prepared.plan;
    return STATUS_OK;
}

// Stores and shows the record of a point that a shutdown cuts off. Other threads are still at work
// on the point, so `report` holds only what they do not change.
static void record_cut_off(const struct point *point, struct report report) {
    const struct batch_request *request = point->context->batch->request;
    struct run_folder folder = {0};
    struct text line = {0};
    struct error error = {0};
    report.seconds = system_seconds() - point->begun;
    run_folder_create(&folder, request->settings.logs, &report, &error);
    report.id = folder.id;
    run_folder_store(&folder, &report, request->json ? &line : NULL, &(struct error){0});
    request->callbacks->output(&line, &error);
    request_report_failure(request, &error);
    arena_free(&folder.arena);
}

static enum status cut_off_preparing(void *context, const struct error *cause, enum status status) {
    static const struct machine unknown;
    const struct point *point = context;
    const struct open_run *earlier =
        failover_find_open_run(point->context->failover, point->key.text);
    record_cut_off(point, (struct report){.id = earlier ? earlier->id.text : NULL,
                                          .started = point->report.started,
                                          .job = &point->paths.job,
                                          .machine = &unknown,
                                          .outcome = &(struct outcome){.result.error = *cause},
                                          .settings = point->report.settings});
    return status;
}

// A failure goes into the point's outcome and leaves it pending, so that it still gets a record.
static enum point_stage open_point(struct point *point) {
    struct sweep_context *context = point->context;
    struct error *error = &point->outcome.result.error;
    bool has_paths =
        point_paths_find(context->sweep, point->index, &point->paths, error) == STATUS_OK;
    if (context->journal->path)
        point->key = journal_key(point, has_paths);
    const struct journal_entry *entry = journal_find(context->journal, point->key.text);
    bool reported = entry && entry->reported && entry->token == context->journal->token;
    if (reported && !context->failover->relaunched) {
        error->status = (enum status)entry->status;
        return POINT_REPORTED;
    }
    if (!has_paths) {
        point->report.job = &point->paths.job;
        return POINT_PENDING;
    }
    point->shutdown_hook = (struct shutdown_hook){.run = cut_off_preparing, .context = point};
    shutdown_add_hook(&point->shutdown_hook);
    prepared_job_open(&point->prepared, context->batch, context->sweep, point->index, error);
    prepared_job_report_warnings(&point->prepared, context->batch, &context->warnings);
    skip_if_stale(point);
    point->is_valid = error->status == STATUS_OK;
    if (!point->is_valid)
        return POINT_PENDING;
    const struct job *job = &point->prepared.job;
    // A user may launch the ranks again much later, so the run must still be what it was.
    if (reported && entry->state[0] &&
        strcmp(journal_state(job, (enum status)entry->status).text, entry->state) == 0) {
        error->status = (enum status)entry->status;
        return POINT_REPORTED;
    }
    if (entry && reuse_earlier_run(point, entry))
        return POINT_REUSED;
    if (failover_recall_run(context->failover, point->key.text, job, &point->outcome.result) ==
        STATUS_OK)
        plan_point(point, error);
    else if (error->cause != CAUSE_GPU_HANG)
        // The record of a lost run has its plan and devices too, unless CUDA may hang again.
        plan_point(point, &(struct error){0});
    return POINT_PENDING;
}

void point_prepare(struct point *point, struct sweep_context *context, size_t index) {
    double start = system_seconds();
    point->context = context;
    point->index = index;
    point->begun = start;
    point->report = (struct report){.started = time(NULL),
                                    .job = &point->prepared.job,
                                    .machine = &context->batch->machine,
                                    .outcome = &point->outcome,
                                    .settings = &context->batch->request->settings};
    trace_begin(statistics_stage_name(STAGE_PLAN));
    point->stage = open_point(point);
    shutdown_remove_hook(&point->shutdown_hook);
    trace_end();
    point->report.validation = point->prepared.validation;
    point->report.seconds = system_seconds() - start;
    double *stages = point->outcome.statistics.stage_seconds;
    stages[STAGE_PLAN] = point->report.seconds - stages[STAGE_START];
}

// Stores the provisional record again after a checkpoint, so that the record of a killed run has
// its time, its cost and each device's share.
static void update_record(void *context) {
    struct point *point = context;
    point->settled = point->outcome.statistics;
    struct report report = point->report;
    struct error ignored = {0};
    report.seconds = system_seconds() - point->begun;
    run_folder_store_provisional(&point->run_folder, report, &ignored);
}

static struct restart_run describe_for_restart(const struct point *point,
                                               const struct outcome *outcome) {
    return (struct restart_run){.batch = point->context->batch,
                                .journal = point->context->journal,
                                .failover = point->context->failover,
                                .job = &point->prepared.job,
                                .outcome = outcome,
                                .job_key = point->context->job_key,
                                .key = point->key,
                                .in_slot = point->in_slot};
}

static void abandon(void *point, const struct outcome *outcome) {
    restart_abandon_run(describe_for_restart(point, outcome));
}

// Runs the plan. If an earlier process of this command began the run, --fresh must not discard that
// process's checkpoint.
static void execute(struct point *point, bool was_begun) {
    if (ranks_count() > 1 &&
        rank_group_start_run(&point->prepared, &point->outcome.result.error) != STATUS_OK)
        return;
    const struct batch *batch = point->context->batch;
    const struct settings *settings = &batch->request->settings;
    struct run_request request = {.plan = &point->prepared.plan,
                                  .machine = point->report.machine,
                                  .validation = point->prepared.validation,
                                  .keep_kernels = settings->keep_kernels,
                                  .id = point->run_folder.id,
                                  .logs = settings->logs,
                                  .checkpoint_seconds = settings->checkpoint,
                                  .fresh = settings->fresh && !was_begun,
                                  .has_ranks = ranks_count() > 1,
                                  .abandon = abandon,
                                  .after_checkpoint = update_record,
                                  .context = point,
                                  .gpu_timeout = settings->gpu_timeout,
                                  .notify = batch->request->callbacks->notice};
    // A point in a slot is not watched: it has no progress bar, and it shares its GPU's energy use.
    struct watch watch;
    if (!point->in_slot)
        watch_start(&watch, &request, &point->outcome);
    run_plan(&request, &point->outcome);
    if (!point->in_slot)
        point->report.energy = watch_stop(&watch);
}

// Stores the final record, and writes the point's output.
static void store_record(struct point *point) {
    const struct report *report = &point->report;
    bool json = point->context->batch->request->json;
    run_folder_store(&point->run_folder, report, json ? &point->output : NULL,
                     &point->record_error);
    if (!json && (report->plan || report->skipped)) {
        write_heading(point);
        report_write_summary(report, &point->output);
        if (point->run_folder.id)
            text_format(&point->output, "  record: %s\n", point->run_folder.record);
    }
}

// An interrupted run has not ended, so it gets no entry.
static void add_to_journal(const struct point *point, bool reported) {
    enum status status = point->outcome.result.error.status;
    if (!point->key.text[0] || status == STATUS_INTERRUPTED)
        return;
    bool on_gpus = point->stage == POINT_REUSED ||
                   statistics_sum(&point->outcome.statistics, point->report.machine).on_gpu;
    struct journal_entry entry = {
        .assured_share = fingerprint_assured_share(point->prepared.validation, on_gpus),
        .status = (int32_t)status,
        .reported = reported};
    snprintf(entry.key, sizeof entry.key, "%.39s", point->key.text);
    snprintf(entry.id, sizeof entry.id, "%s", point->run_folder.id ? point->run_folder.id : "");
    if (point->is_valid)
        snprintf(entry.state, sizeof entry.state, "%.39s",
                 journal_state(&point->prepared.job, status).text);
    journal_add(point->context->journal, entry);
}

// A run that had failed already, and was only slow to wind down, keeps its own error.
static enum status cut_off_running(void *context, const struct error *cause, enum status status) {
    const struct point *point = context;
    const struct error *own = &point->outcome.result.error;
    bool has_failed = own->status != STATUS_OK && own->status != STATUS_INTERRUPTED;
    struct outcome outcome = {.statistics = point->settled,
                              .result.error = has_failed ? *own : *cause};
    struct report report = point->report;
    report.outcome = &outcome;
    if (own->status == STATUS_MISMATCH)
        add_to_journal(point, false);
    record_cut_off(point, report);
    if (has_failed)
        point->context->batch->request->callbacks->failure(own, sweep_point_label(report.job).text);
    return batch_graver_status(status, outcome.result.error.status);
}

// Runs the point, and again with a smaller plan if a GPU has no room for this one.
static void execute_until_it_fits(struct point *point, bool was_begun) {
    do {
        point->settled = point->outcome.statistics;
        point->shutdown_hook = (struct shutdown_hook){.run = cut_off_running, .context = point};
        shutdown_add_hook(&point->shutdown_hook);
        execute(point, was_begun);
        shutdown_remove_hook(&point->shutdown_hook);
        was_begun = true;
    } while (prepared_job_plan_smaller(&point->prepared, point->context->batch,
                                       point->report.machine, &point->outcome));
}

static enum point_stage run_and_record(struct point *point) {
    struct error *error = &point->outcome.result.error;
    struct report *report = &point->report;
    struct failover *failover = point->context->failover;
    const struct open_run *earlier = failover_find_open_run(failover, point->key.text);
    point->begun = earlier ? earlier->begun : system_seconds() - report->seconds;
    if (earlier) {
        report->id = earlier->id.text;
        report->started = earlier->started;
    }
    run_folder_create(&point->run_folder, point->context->batch->request->settings.logs, report,
                      error);
    report->id = point->run_folder.id;
    if (report->id)
        failover_open_run(failover, (struct open_run){.key = point->key,
                                                      .id = label_format("%s", report->id),
                                                      .started = report->started,
                                                      .begun = point->begun});
    if (error->status == STATUS_OK &&
        run_folder_store_provisional(&point->run_folder, *report, error) == STATUS_OK) {
        execute_until_it_fits(point, earlier != NULL);
        if (restart_after_run(describe_for_restart(point, &point->outcome)))
            return POINT_UNFINISHED;
    }
    report->seconds = system_seconds() - point->begun;
    store_record(point);
    // A mismatch must not be retried, even if this process ends before it reports the point.
    if (point->in_slot && error->status == STATUS_MISMATCH)
        add_to_journal(point, false);
    return POINT_ENDED;
}

void point_run(struct point *point) {
    struct sweep_slots *slots = &point->context->slots;
    if (!point->in_slot) {
        point->stage = run_and_record(point);
    } else if (batch_is_stopping(point->context->batch)) {
        point->stage = POINT_UNFINISHED;
    } else {
        point->report.machine = sweep_slots_take_machine(slots);
        point->report.settings = &slots->settings;
        point->stage = run_and_record(point);
        sweep_slots_release_machine(slots, point->report.machine);
    }
    if (point->stage == POINT_ENDED)
        batch_note_status(point->context->batch, point->outcome.result.error.status);
    run_allow_shutdown(&point->outcome);
}

static void report_point(struct point *point) {
    const struct batch_request *request = point->context->batch->request;
    struct journal *journal = point->context->journal;
    if (point->stage == POINT_REUSED && !journal->announced) {
        journal->announced = true;
        request_notify(
            request, "resuming a command that was stopped: runs that had ended and whose files are "
                     "unchanged are not redone; --fresh redoes them");
    }
    if (point->record_error.status != STATUS_OK)
        request_notify(request, "the run's record is incomplete: %s", point->record_error.message);
    struct error printing = {0};
    request->callbacks->output(&point->output, &printing);
    request_report_failure(request, &printing);
    request->callbacks->failure(&point->outcome.result.error,
                                sweep_point_label(point->report.job).text);
    if (point->outcome.result.error.status == STATUS_FAILED && point->outcome.result.can_resume)
        request_notify(
            request, "the work up to the last checkpoint is kept, and the same command resumes it");
}

static void report_and_journal(struct point *point) {
    struct sweep_context *context = point->context;
    // If an earlier run was left to the next process, that process also reports this one. So the
    // runs are still reported in their order.
    if (!atomic_load(&context->batch->halted) || !context->batch->unfinished ||
        interrupt_is_requested()) {
        report_point(point);
        add_to_journal(point, true);
        failover_close_run(context->failover, point->key.text, point->outcome.result.error.status);
    }
    run_conclude(&point->outcome);
}

enum status point_finish(struct point *point) {
    struct sweep_context *context = point->context;
    bool ended = point->stage != POINT_PENDING && point->stage != POINT_UNFINISHED;
    enum status status = ended ? point->outcome.result.error.status : STATUS_INTERRUPTED;
    if (ended && point->stage != POINT_REPORTED)
        report_and_journal(point);
    batch_note_status(context->batch, status);
    if (status == STATUS_OK)
        stale_files_remove(&context->batch->stale, &point->paths);
    else
        stale_files_add(&context->batch->stale, context->sweep, &point->paths);
    text_free(&point->output);
    arena_free(&point->run_folder.arena);
    outcome_free(&point->outcome);
    prepared_job_free(&point->prepared);
    point_paths_free(&point->paths);
    return status;
}
