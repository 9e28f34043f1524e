#include "cli/point.h"

#include <stdio.h>
#include <string.h>

#include "base/printable.h"
#include "base/system.h"
#include "cli/crew.h"
#include "cli/handing_over.h"
#include "cli/terminal.h"
#include "device/trace.h"
#include "machine/ranks.h"
#include "report/watch.h"

int series_open_points(const struct series *series) {
    return series->lanes.pool ? 2 * series->lanes.partition.slots : 1;
}

static struct label journal_key(const struct point *point, bool has_paths) {
    struct fingerprint key = {0};
    if (has_paths) {
        fingerprint_add_text(&key, fingerprint_job_key(&point->paths.job).text);
    } else {
        fingerprint_add_path(&key, point->series->sweep->path);
        fingerprint_add(&key, &point->index, sizeof point->index);
    }
    fingerprint_add(&key, &point->series->repeats, sizeof point->series->repeats);
    return fingerprint_text(key);
}

static void write_heading(struct point *point) {
    if (point->series->sweep->axis_count == 0 || point->prepared.job.swept_count == 0)
        return;
    text_format(&point->lines, "point %zu of %zu: ", point->index + 1,
                point->series->sweep->point_count);
    text_append_printable(&point->lines, sweep_point_label(&point->prepared.job).text);
    text_format(&point->lines, "\n");
}

// A mismatch stands too: a command that a scheduler repeats must not make it pass by chance.
static bool recall(struct point *point, const struct journal_entry *entry) {
    const struct options *options = point->series->batch->options;
    const struct job *job = &point->prepared.job;
    enum status status = (enum status)entry->status;
    bool suffices = entry->assured_share >= assured_share(point->prepared.validation, true);
    if (!(status == STATUS_MISMATCH || (status == STATUS_OK && suffices)) || !entry->state[0] ||
        strcmp(journal_state(job, status).text, entry->state) != 0)
        return false;
    bool found =
        logbook_recall(&point->book, options->settings.logs, entry->id, status, &point->lines);
    if (!found || !options->json)
        text_free(&point->lines);
    if (!found)
        return false;
    if (!options->json) {
        write_heading(point);
        text_append_printable(&point->lines, job->name);
        text_format(&point->lines, ": %s earlier, not redone\n  record: %s\n", status_name(status),
                    point->book.record);
    }
    if (status == STATUS_MISMATCH) {
        fail(&point->outcome.error, status,
             "a mismatch in the run %s is not retried; --fresh does so", entry->id);
        error_locate(&point->outcome.error, (struct place){.file = job->path});
    }
    return true;
}

// Whatever else is wrong with the job may come from that input, so this is the cause that is told.
static void skip_if_stale(struct point *point) {
    const struct job *job = &point->prepared.job;
    struct stale_input input = {0};
    struct error error = {0};
    if (point->series->sweep->error.status != STATUS_OK)
        return;
    stale_files_find(&point->series->batch->stale, &point->paths, job, &input, &error);
    if (input.path) {
        fail(&error, STATUS_FAILED, "skipped: %s is %s, because %s did not write it", input.path,
             input.missing ? "missing" : "old", input.writer);
        error_locate(&error, (struct place){.file = job->path});
        point->report.skipped = true;
    }
    if (error.status != STATUS_OK)
        point->outcome.error = error;
}

static bool suits_a_lane(const struct point *point) {
    struct series *series = point->series;
    const struct sweep *sweep = series->sweep;
    if (!series->may_spread || sweep->reads_others[point->index])
        return false;
    if (!series->lanes_tried)
        lanes_start(&series->lanes, &series->batch->machine, &series->batch->options->settings,
                    sweep->point_count - point->index);
    series->lanes_tried = true;
    return series->lanes.pool &&
           partition_suits_job(&point->prepared.job, series_open_points(series));
}

static enum status plan_point(struct point *point, struct error *error) {
    struct series *series = point->series;
    const struct machine *whole = &series->batch->machine;
    TRY(batch_find_devices(series->batch, &point->prepared, error));
    const struct machine *machine = suits_a_lane(point) ? series->lanes.partition.machines : whole;
    TRY(batch_plan(series->batch, &machine, &point->prepared, error));
    point->in_lane = machine != whole;
    point->report.plan = &point->prepared.plan;
    return STATUS_OK;
}

static enum point_stage open_point(struct point *point) {
    struct series *series = point->series;
    struct error *error = &point->outcome.error;
    bool has_paths =
        point_paths_find(series->sweep, point->index, &point->paths, error) == STATUS_OK;
    if (series->journal->path)
        point->key = journal_key(point, has_paths);
    const struct journal_entry *entry = journal_find(series->journal, point->key.text);
    if (entry && entry->told && entry->token == series->journal->token) {
        error->status = (enum status)entry->status;
        return POINT_TOLD;
    }
    if (!has_paths) {
        point->report.job = &point->paths.job;
        return POINT_DUE;
    }
    batch_open(series->batch, series->sweep, point->index, &point->prepared, error);
    print_new_warnings(&point->prepared.job, &series->warnings, &series->arena);
    skip_if_stale(point);
    if (error->status == STATUS_OK && entry && recall(point, entry))
        return POINT_RECALLED;
    if (error->status == STATUS_OK &&
        failover_check_lost(series->failover, point->key.text, error) == STATUS_OK)
        plan_point(point, error);
    return POINT_DUE;
}

void point_prepare(struct point *point, struct series *series, size_t index) {
    double start = system_seconds();
    point->series = series;
    point->index = index;
    point->report = (struct report){.started = time(NULL),
                                    .job = &point->prepared.job,
                                    .machine = &series->batch->machine,
                                    .outcome = &point->outcome,
                                    .settings = &series->batch->options->settings};
    trace_begin(stage_name(STAGE_PLAN));
    point->stage = open_point(point);
    trace_end();
    point->report.validation = point->prepared.validation;
    point->report.seconds = system_seconds() - start;
    double *stages = point->outcome.stage_seconds;
    stages[STAGE_START] = point->prepared.machine_seconds;
    stages[STAGE_PLAN] = point->report.seconds - stages[STAGE_START];
}

// So that the record of a killed run has its time, its cost and each device's share.
static void update_record(void *context) {
    const struct point *point = context;
    struct report report = point->report;
    struct error ignored = {0};
    report.seconds = system_seconds() - point->begun;
    logbook_store_provisional(&point->book, report, &ignored);
}

static void execute(struct point *point, bool was_begun) {
    if (ranks_count() > 1 && crew_call(&point->prepared, &point->outcome.error) != STATUS_OK)
        return;
    const struct settings *settings = &point->series->batch->options->settings;
    struct run_request request = {.plan = &point->prepared.plan,
                                  .machine = point->report.machine,
                                  .validation = point->prepared.validation,
                                  .keep_kernels = settings->keep_kernels,
                                  .id = point->book.id,
                                  .logs = settings->logs,
                                  .checkpoint_seconds = settings->checkpoint,
                                  .fresh = settings->fresh && !was_begun,
                                  .has_ranks = ranks_count() > 1,
                                  .abandon = point_abandon,
                                  .after_checkpoint = update_record,
                                  .context = point,
                                  .gpu_timeout = settings->gpu_timeout,
                                  .notify = print_line_of_notice};
    // Points side by side have no bar, and no GPU's energy is theirs alone.
    struct watch watch;
    if (!point->in_lane)
        watch_start(&watch, &request, &point->outcome);
    run_plan(&request, &point->outcome);
    if (!point->in_lane)
        point->report.energy = watch_stop(&watch);
}

static void put_on_record(struct point *point) {
    const struct report *report = &point->report;
    bool json = point->series->batch->options->json;
    logbook_store(&point->book, report, json ? &point->lines : NULL, &point->storing);
    if (!json && (report->plan || report->skipped)) {
        write_heading(point);
        write_summary(report, &point->lines);
        if (point->book.id)
            text_format(&point->lines, "  record: %s\n", point->book.record);
    }
}

static void add_to_journal(const struct point *point, bool told) {
    enum status status = point->outcome.error.status;
    if (!point->key.text[0] || status == STATUS_INTERRUPTED)
        return;
    bool on_gpus = point->stage == POINT_RECALLED ||
                   outcome_sum(&point->outcome, point->report.machine).on_gpu;
    struct journal_entry entry = {.assured_share =
                                      assured_share(point->prepared.validation, on_gpus),
                                  .status = (int32_t)status,
                                  .told = told};
    snprintf(entry.key, sizeof entry.key, "%.39s", point->key.text);
    snprintf(entry.id, sizeof entry.id, "%s", point->book.id ? point->book.id : "");
    if (status == STATUS_OK || status == STATUS_MISMATCH)
        snprintf(entry.state, sizeof entry.state, "%.39s",
                 journal_state(&point->prepared.job, status).text);
    journal_add(point->series->journal, entry);
}

static enum point_stage run_and_record(struct point *point) {
    struct error *error = &point->outcome.error;
    struct report *report = &point->report;
    struct failover *failover = point->series->failover;
    const struct open_run *left = failover_find_left(failover, point->key.text);
    point->begun = left ? left->begun : system_seconds() - report->seconds;
    if (left) {
        report->id = left->id.text;
        report->started = left->started;
    }
    logbook_create(&point->book, point->series->batch->options->settings.logs, report, error);
    report->id = point->book.id;
    if (report->id)
        failover_open_run(failover, (struct open_run){point->key, label_format("%s", report->id),
                                                      report->started, point->begun});
    if (error->status == STATUS_OK &&
        logbook_store_provisional(&point->book, *report, error) == STATUS_OK) {
        execute(point, left != NULL);
        if (point_is_handed_over(point))
            return POINT_LEFT;
    }
    report->seconds = system_seconds() - point->begun;
    put_on_record(point);
    // It must stand even if this process ends before the point's turn to be told.
    if (point->in_lane && error->status == STATUS_MISMATCH)
        add_to_journal(point, false);
    return POINT_ENDED;
}

void point_perform(struct point *point) {
    struct lanes *lanes = &point->series->lanes;
    if (!point->in_lane) {
        point->stage = run_and_record(point);
    } else if (batch_is_stopping(point->series->batch)) {
        point->stage = POINT_LEFT;
    } else {
        point->report.machine = lanes_take_machine(lanes);
        point->report.settings = &lanes->settings;
        point->stage = run_and_record(point);
        lanes_leave_machine(lanes, point->report.machine);
    }
}

static void tell(struct point *point) {
    struct journal *journal = point->series->journal;
    if (point->stage == POINT_RECALLED && !journal->announced) {
        journal->announced = true;
        print_notice("resuming a command that was stopped: runs that had ended and whose files are "
                     "unchanged are not redone; --fresh redoes them");
    }
    if (point->storing.status != STATUS_OK)
        print_notice("the run's record is incomplete: %s", point->storing.message);
    struct error printing = {0};
    print_text(&point->lines, &printing);
    print_failure(&printing);
    print_point_failure(point->report.job, &point->outcome.error);
    if (point->outcome.error.status == STATUS_FAILED && point->outcome.can_resume)
        print_notice("the work up to the last checkpoint is kept, and the same command resumes it");
}

static void tell_and_journal(struct point *point) {
    struct series *series = point->series;
    // If an earlier run was left to the next process, that takes this one too, so the order holds.
    if (!atomic_load(&series->batch->halted) || !series->batch->unfinished ||
        interrupt_is_requested()) {
        tell(point);
        add_to_journal(point, true);
        failover_close_run(series->failover, point->key.text, point->outcome.error.status);
    }
    run_conclude(&point->outcome);
}

enum status point_finish(struct point *point) {
    struct series *series = point->series;
    bool ended = point->stage != POINT_DUE && point->stage != POINT_LEFT;
    enum status status = ended ? point->outcome.error.status : STATUS_INTERRUPTED;
    if (ended && point->stage != POINT_TOLD)
        tell_and_journal(point);
    if (status == STATUS_OK)
        stale_files_mend(&series->batch->stale, &point->paths);
    else
        stale_files_add(&series->batch->stale, series->sweep, &point->paths);
    text_free(&point->lines);
    arena_free(&point->book.arena);
    outcome_free(&point->outcome);
    prepared_job_free(&point->prepared);
    point_paths_free(&point->paths);
    return status;
}
