#include "batch/check.h"

#include "batch/prepared_job.h"
#include "job/schema/output_paths.h"
#include "store/arrays/scratch_array.h"

// The errors of so many points of a sweep are reported; the rest are only counted.
#define MAX_REPORTED_POINTS 5

struct checked_point {
    struct prepared_job prepared;
    struct error error;
    struct text unchecked; // what was not checked and why, if the check stopped without an error
};

// The check of one job file. One point is kept to be shown, and the others are checked in the spare
// place. A plan points into its job, so the two swap roles rather than move.
struct sweep_check {
    struct checked_point points[2], *shown, *spare;
    size_t failed, unchecked; // points with an error, and points that were not fully checked
    enum status status;       // the gravest of the points
    struct reported_warnings warnings;
};

// Compiles the plan's kernels into the folder of --keep-kernels, and describes them in `report`.
static enum status keep_kernels(const struct batch *batch, const struct plan *plan,
                                struct text *report, struct error *error) {
    struct device_plan *kernels = NULL;
    TRY(machine_kernels(&batch->machine, plan, batch->request->settings.keep_kernels, &kernels,
                        error));
    for (int i = 0; i < device_plan_kernel_count(kernels) && error->status == STATUS_OK; i++)
        device_plan_build(kernels, i, error);
    device_plan_describe(kernels, report);
    device_plan_destroy(kernels);
    return report->failed ? fail_memory(error) : error->status;
}

// Turns the point's error into a note in `unchecked`, if it is only that an earlier job has yet to
// write an input.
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

static enum status check_folders(const struct job *job, struct error *error) {
    for (size_t i = 0; i < job->file_count; i++)
        if (output_path_check_writable(job->files[i].path, job->files[i].resolved, error) !=
            STATUS_OK)
            return error_locate(error, job->files[i].place);
    return STATUS_OK;
}

static void check_point(struct batch *batch, const struct sweep *sweep, size_t index,
                        struct checked_point *point) {
    struct point_paths paths;
    struct error error = {0};
    if (prepared_job_open(&point->prepared, batch, sweep, index, &point->error) == STATUS_OK &&
        check_folders(&point->prepared.job, &point->error) == STATUS_OK &&
        prepared_job_plan(&point->prepared, batch, &point->error) == STATUS_OK)
        scratch_check_room(&point->prepared.plan.arrays, &point->error);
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
                         struct sweep_check *check) {
    for (size_t i = 0; i < sweep_run_count(sweep); i++) {
        struct checked_point *point = i == 0 ? check->shown : check->spare;
        check_point(batch, sweep, i, point);
        prepared_job_report_warnings(&point->prepared, batch, &check->warnings);
        check->unchecked += point->unchecked.length > 0;
        check->status = batch_graver_status(check->status, point->error.status);
        if (point->error.status != STATUS_OK && check->failed++ < MAX_REPORTED_POINTS)
            batch->request->callbacks->failure(&point->error,
                                               sweep_point_label(&point->prepared.job).text);
        bool first_failed = point->error.status != STATUS_OK && check->failed == 1;
        bool first_unchecked = point->unchecked.length && check->unchecked == 1;
        if (i > 0 && (first_failed || (first_unchecked && check->failed == 0))) {
            check->spare = check->shown;
            check->shown = point;
        }
        point_free(check->spare);
    }
    if (check->failed > MAX_REPORTED_POINTS)
        request_notify(batch->request, "%s: %zu more of its %zu points have errors", sweep->path,
                       check->failed - MAX_REPORTED_POINTS, sweep->point_count);
}

static enum status check_sweep(struct batch *batch, const struct sweep *sweep, void *context) {
    batch_check_printer *const *print = context;
    struct sweep_check check = {.shown = &check.points[0], .spare = &check.points[1]};
    struct error error = {0};
    struct text kernels = {0};
    check_points(batch, sweep, &check);
    const struct checked_point *shown = check.shown;
    const struct plan *plan = shown->prepared.planned ? &shown->prepared.plan : NULL;
    if (plan && batch->request->settings.keep_kernels)
        keep_kernels(batch, plan, &kernels, &error);
    const struct batch_check_result result = {.sweep = sweep,
                                              .job = &shown->prepared.job,
                                              .plan = plan,
                                              .error = shown->error.status ? &shown->error : &error,
                                              .unchecked = shown->unchecked.data,
                                              .kernels = kernels.data,
                                              .failed_points = check.failed,
                                              .unchecked_points = check.unchecked};
    (*print)(&result, &error);
    text_free(&kernels);
    point_free(check.shown);
    arena_free(&check.warnings.arena);
    request_report_failure(batch->request, &error);
    return check.status ? check.status : error.status;
}

enum status batch_check(const struct batch_request *request, batch_check_printer *print) {
    // The supervisor is there only for a hang at exit.
    struct supervision supervision = {.gpu_timeout = request->settings.gpu_timeout};
    struct error error = {0};
    void *unused = NULL;
    if (settings_name_gpus(&request->settings) &&
        request->callbacks->supervise(supervision, &unused, &error) != STATUS_OK)
        return request_report_failure(request, &error);
    struct batch batch;
    batch_init(&batch, request);
    return batch_for_each(&batch, check_sweep, &print);
}
