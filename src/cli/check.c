// `gpubatch check` prints what the check of each job file found, and its plan.
#include "batch/check.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "report/report.h"

static void print_as_json(const struct batch_check_result *result, struct error *error) {
    const struct job *job = result->job;
    bool failed = false;
    struct json root = json_start(&failed);
    json_add_text(root, "job", job->name);
    json_add_text(root, "status", status_name(result->error->status));
    json_add_text(root, "error", result->error->status ? result->error->message : NULL);
    struct json warnings = json_add_list(root, "warnings");
    for (size_t i = 0; i < job->warning_count; i++)
        json_add_text(warnings, NULL, job->warnings[i]);
    if (result->unchecked)
        json_add_text(root, "unchecked", result->unchecked);
    if (job->swept_count > 0) {
        struct json counts = json_add_object(root, "sweep");
        json_add_integer(counts, "points", (int64_t)result->sweep->point_count);
        json_add_integer(counts, "with_errors", (int64_t)result->failed_points);
        json_add_integer(counts, "unchecked", (int64_t)result->unchecked_points);
        json_add_text(counts, "shown", sweep_point_label(job).text);
    }
    if (result->plan)
        report_add_plan(root, result->plan);
    if (result->kernels)
        json_add_text(root, "kernels", result->kernels);
    terminal_print_json(root, error);
}

// Prints nothing for a file that has an error, since that goes to standard error.
static void print_as_text(const struct batch_check_result *result, struct error *error) {
    const struct sweep *sweep = result->sweep;
    if (result->error->status != STATUS_OK)
        return;
    struct text text = {0};
    text_format(&text, "%s: ok%s\n", sweep->path,
                result->unchecked_points ? " as far as checked" : "");
    if (result->job->swept_count > 0) {
        text_format(&text, "a sweep of %zu point%s", sweep->point_count,
                    sweep->point_count == 1 ? "" : "s");
        if (result->unchecked_points > 0)
            text_format(&text, ", %zu of them not fully checked", result->unchecked_points);
        text_format(&text, "; at %s:\n", sweep_point_label(result->job).text);
    }
    if (result->plan)
        report_write_plan(result->plan, &text);
    if (result->unchecked)
        text_format(&text, "not checked: %s\n", result->unchecked);
    if (result->kernels)
        text_format(&text, "%s", result->kernels);
    terminal_print_text(&text, error);
}

enum status command_check(const struct options *options) {
    const struct batch_request request = command_request(options);
    return batch_check(&request, options->json ? print_as_json : print_as_text);
}
