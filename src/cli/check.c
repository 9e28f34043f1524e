// gpubatch check
#include "cli/batch.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "report/report.h"

static enum status keep_kernels(const struct batch *batch, const struct plan *plan,
                                struct text *report, struct error *error) {
    struct gpu_kernels *kernels = NULL;
    TRY(machine_kernels(&batch->machine, plan, batch->options->settings.keep_kernels, &kernels,
                        error));
    for (int i = 0; i < gpu_kernels_count(kernels) && error->status == STATUS_OK; i++)
        gpu_kernels_build(kernels, i, error);
    gpu_kernels_describe(kernels, report);
    gpu_kernels_destroy(kernels);
    return report->failed ? fail_memory(error) : error->status;
}

static void print_as_json(const struct prepared_job *prepared, const struct text *kernels,
                          struct error *error) {
    bool failed = false;
    struct json root = json_start(&failed);
    json_add_text(root, "job", prepared->job.name);
    json_add_text(root, "status", status_name(error->status));
    json_add_text(root, "error", error->status ? error->message : NULL);
    struct json warnings = json_add_list(root, "warnings");
    for (size_t i = 0; i < prepared->job.warning_count; i++)
        json_add_text(warnings, NULL, prepared->job.warnings[i]);
    if (prepared->planned)
        add_plan(root, &prepared->plan);
    if (kernels->data)
        json_add_text(root, "kernels", kernels->data);
    print_json(root, error);
}

static enum status check_job(struct batch *batch, const char *path) {
    struct prepared_job prepared;
    struct error error = {0};
    struct text kernels = {0};
    if (batch_prepare(batch, path, &prepared, &error) == STATUS_OK &&
        batch->options->settings.keep_kernels)
        keep_kernels(batch, &prepared.plan, &kernels, &error);
    if (batch->options->json) {
        print_as_json(&prepared, &kernels, &error);
    } else if (error.status == STATUS_OK) {
        struct text text = {0};
        text_format(&text, "%s: ok\n", path);
        write_plan(&prepared.plan, &text);
        text_format(&text, "%s", text_string(&kernels));
        print_text(&text, &error);
    }
    text_free(&kernels);
    prepared_job_free(&prepared);
    return print_failure(&error);
}

enum status command_check(const struct options *options) {
    return batch_for_each(options, check_job);
}
