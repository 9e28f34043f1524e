// gpubatch check
#include "batch/batch.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "report/report.h"

#define MAX_REPORTED_POINTS 5 // of a sweep's invalid ones

struct checked_point {
    struct prepared_job prepared;
    struct error error;
    struct text unchecked; // why the check stopped short, if not for an error
};

// What `check` says of a job file. It shows one point: the first, or the first with an error.
struct check_result {
    struct checked_point points[2], *shown, *spare; // a plan points into its job, so neither moves
    size_t failed, unchecked;
    enum status status;
    struct arena arena;
    struct hash_table warnings;
};

static enum status keep_kernels(const struct batch *batch, const struct plan *plan,
                                struct text *report, struct error *error) {
    struct device_plan *kernels = NULL;
    TRY(machine_kernels(&batch->machine, plan, batch->options->settings.keep_kernels, &kernels,
                        error));
    for (int i = 0; i < device_plan_kernel_count(kernels) && error->status == STATUS_OK; i++)
        device_plan_build(kernels, i, error);
    device_plan_describe(kernels, report);
    device_plan_destroy(kernels);
    return report->failed ? fail_memory(error) : error->status;
}

// An input that an earlier job has yet to write is no mistake.
static void excuse_missing(const struct batch *batch, const struct point_paths *paths,
                           struct checked_point *point) {
    const char *dataset = point->prepared.job.unopened;
    struct stale_input input = {0};
    struct error error = {0};
    if (point->error.status != STATUS_INVALID || !dataset)
        return;
    if (stale_files_find_missing(&batch->stale, paths, dataset, &input, &error) == STATUS_OK &&
        !input.path)
        return;
    point->error = error;
    if (!input.path)
        return;
    text_format(&point->unchecked,
                "the dataset '%s' and all that follows it, since %s has yet to write %s", dataset,
                input.writer, input.path);
    if (point->unchecked.failed)
        fail_memory(&point->error);
}

static void check_point(struct batch *batch, const struct sweep *sweep, size_t index,
                        struct checked_point *point) {
    const struct machine *machine = &batch->machine;
    struct point_paths paths;
    struct error error = {0};
    if (batch_open(batch, sweep, index, &point->prepared, &point->error) == STATUS_OK &&
        batch_find_devices(batch, &point->prepared, &point->error) == STATUS_OK)
        batch_plan(batch, &machine, &point->prepared, &point->error);
    if (point_paths_find(sweep, index, &paths, &error) == STATUS_OK) {
        excuse_missing(batch, &paths, point);
        stale_files_add(&batch->stale, sweep, &paths);
    } else {
        point->error = error;
    }
    point_paths_free(&paths);
}

static void point_free(struct checked_point *point) {
    prepared_job_free(&point->prepared);
    text_free(&point->unchecked);
    *point = (struct checked_point){0};
}

static void check_points(struct batch *batch, const struct sweep *sweep,
                         struct check_result *result) {
    for (size_t i = 0; i < sweep_run_count(sweep); i++) {
        struct checked_point *point = i == 0 ? result->shown : result->spare;
        check_point(batch, sweep, i, point);
        print_new_warnings(&point->prepared.job, &result->warnings, &result->arena);
        result->unchecked += point->unchecked.length > 0;
        result->status = batch_graver_status(result->status, point->error.status);
        if (point->error.status != STATUS_OK && result->failed++ < MAX_REPORTED_POINTS)
            print_point_failure(&point->prepared.job, &point->error);
        bool first_failed = point->error.status != STATUS_OK && result->failed == 1;
        bool first_unchecked = point->unchecked.length && result->unchecked == 1;
        if (i > 0 && (first_failed || (first_unchecked && result->failed == 0))) {
            result->spare = result->shown;
            result->shown = point;
        }
        point_free(result->spare);
    }
    if (result->failed > MAX_REPORTED_POINTS)
        terminal_format_notice("%s: %zu more of its %zu points have errors", sweep->path,
                               result->failed - MAX_REPORTED_POINTS, sweep->point_count);
}

static void print_as_json(const struct sweep *sweep, const struct check_result *result,
                          const struct text *kernels, struct error *error) {
    const struct checked_point *point = result->shown;
    const struct job *job = &point->prepared.job;
    const struct error *cause = point->error.status ? &point->error : error;
    bool failed = false;
    struct json root = json_start(&failed);
    json_add_text(root, "job", job->name);
    json_add_text(root, "status", status_name(cause->status));
    json_add_text(root, "error", cause->status ? cause->message : NULL);
    struct json warnings = json_add_list(root, "warnings");
    for (size_t i = 0; i < job->warning_count; i++)
        json_add_text(warnings, NULL, job->warnings[i]);
    if (point->unchecked.length > 0)
        json_add_text(root, "unchecked", point->unchecked.data);
    if (job->swept_count > 0) {
        struct json counts = json_add_object(root, "sweep");
        json_add_integer(counts, "points", (int64_t)sweep->point_count);
        json_add_integer(counts, "with_errors", (int64_t)result->failed);
        json_add_integer(counts, "unchecked", (int64_t)result->unchecked);
        json_add_text(counts, "shown", sweep_point_label(job).text);
    }
    if (point->prepared.planned)
        add_plan(root, &point->prepared.plan);
    if (kernels->data)
        json_add_text(root, "kernels", kernels->data);
    terminal_print_json(root, error);
}

static void print_as_text(const struct sweep *sweep, const struct check_result *result,
                          const struct text *kernels, struct error *error) {
    const struct checked_point *point = result->shown;
    const struct job *job = &point->prepared.job;
    struct text text = {0};
    text_format(&text, "%s: ok%s\n", sweep->path, result->unchecked ? " as far as checked" : "");
    if (job->swept_count > 0) {
        text_format(&text, "a sweep of %zu point%s", sweep->point_count,
                    sweep->point_count == 1 ? "" : "s");
        if (result->unchecked > 0)
            text_format(&text, ", %zu of them not fully checked", result->unchecked);
        text_format(&text, "; at %s:\n", sweep_point_label(job).text);
    }
    if (point->prepared.planned)
        write_plan(&point->prepared.plan, &text);
    else
        text_format(&text, "not checked: %s\n", text_string(&point->unchecked));
    text_format(&text, "%s", text_string(kernels));
    terminal_print_text(&text, error);
}

static enum status check_sweep(struct batch *batch, const struct sweep *sweep) {
    struct check_result result = {.shown = &result.points[0], .spare = &result.points[1]};
    struct error error = {0};
    struct text kernels = {0};
    check_points(batch, sweep, &result);
    if (result.shown->prepared.planned && batch->options->settings.keep_kernels)
        keep_kernels(batch, &result.shown->prepared.plan, &kernels, &error);
    if (batch->options->json)
        print_as_json(sweep, &result, &kernels, &error);
    else if (result.status == STATUS_OK && error.status == STATUS_OK)
        print_as_text(sweep, &result, &kernels, &error);
    text_free(&kernels);
    point_free(result.shown);
    arena_free(&result.arena);
    terminal_print_failure(&error);
    return result.status ? result.status : error.status;
}

enum status command_check(const struct options *options) {
    return batch_for_each(&(struct batch){.options = options}, check_sweep);
}
