#include "cli/batch.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "cli/terminal.h"
#include "device/twin.h"
#include "device/user_check.h"
#include "job/user_kernels.h"
#include "run/run.h"

static enum status resolve_machine(struct batch *batch, struct prepared_job *prepared,
                                   struct error *error) {
    if (!batch->resolved) {
        batch->resolved = true;
        machine_resolve(&batch->machine, &batch->options->settings, &batch->machine_error);
        prepared->machine_seconds = batch->machine.survey_seconds;
        if (batch->machine.fell_back)
            print_notice("using the CPU: %s", batch->machine.survey.problem);
    }
    *error = batch->machine_error;
    return error->status;
}

// Both sides, whatever the devices: a job that is valid on a laptop should be valid on the server.
static enum status compile_user_kernels(const struct machine *machine, struct job *job,
                                        struct error *error) {
    const struct gpu *gpu = NULL;
    for (int i = 0; !gpu && i < machine->entry_count; i++)
        gpu = machine->entries[i].gpu;
    for (size_t i = 0; job->kernels && i < job->kernels->function_count; i++)
        TRY(check_user_cuda(job->kernels->functions[i], gpu, error));
    return twins_load(job, error);
}

enum status batch_prepare(struct batch *batch, const char *path, struct prepared_job *prepared,
                          struct error *error) {
    const struct options *options = batch->options;
    struct job *job = &prepared->job;
    *prepared = (struct prepared_job){0};
    TRY(job_open(job, path, options->overrides, options->override_count, error));
    for (size_t i = 0; i < job->warning_count; i++)
        fprintf(stderr, "%s\n", job->warnings[i]);
    prepared->validation =
        options->settings.overrides_validation ? options->settings.validation : job->validation;
    TRY(resolve_machine(batch, prepared, error));
    TRY(machine_plan(&batch->machine, job, prepared->validation, &prepared->plan, error));
    TRY(compile_user_kernels(&batch->machine, job, error));
    prepared->planned = true;
    return STATUS_OK;
}

void prepared_job_free(struct prepared_job *prepared) {
    plan_free(&prepared->plan);
    twins_unload(&prepared->job);
    job_close(&prepared->job);
}

static enum status graver(enum status a, enum status b) {
    static const enum status order[] = {STATUS_MISMATCH, STATUS_FAILED, STATUS_INVALID,
                                        STATUS_EXPECTATION_FAILED, STATUS_INTERRUPTED};
    for (size_t i = 0; i < COUNT_OF(order); i++)
        if (a == order[i] || b == order[i])
            return order[i];
    return STATUS_OK;
}

static int is_job_file(const struct dirent *entry) {
    const char *extension = path_extension(entry->d_name);
    return entry->d_name[0] != '.' && entry->d_type != DT_DIR &&
           (strcasecmp(extension, ".yaml") == 0 || strcasecmp(extension, ".yml") == 0);
}

static int in_natural_order(const struct dirent **a, const struct dirent **b) {
    return compare_naturally((*a)->d_name, (*b)->d_name);
}

typedef enum status job_handler(struct batch *batch, const char *path);

static enum status handle_job(struct batch *batch, const char *path, job_handler *handle) {
    return run_is_interrupted() ? STATUS_INTERRUPTED : handle(batch, path);
}

static enum status handle_folder(struct batch *batch, const char *folder, job_handler *handle) {
    struct error error = {0};
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_job_file, in_natural_order);
    if (count < 0)
        fail_system(&error, STATUS_INVALID, "cannot list %s", folder);
    if (count == 0)
        fail(&error, STATUS_INVALID, "the folder %s has no .yaml or .yml file", folder);
    enum status status = STATUS_OK;
    struct arena arena = {0};
    for (int i = 0; i < count; i++) {
        const char *path = path_join(&arena, folder, entries[i]->d_name);
        status = graver(status, path ? handle_job(batch, path, handle) : fail_memory(&error));
        free(entries[i]);
    }
    free(entries);
    arena_free(&arena);
    return graver(status, print_failure(&error));
}

enum status batch_for_each(const struct options *options, job_handler *handle) {
    struct batch batch = {.options = options};
    if (options->settings.host_memory)
        sources_fit_budget(options->settings.host_memory);
    enum status status = STATUS_OK;
    for (size_t i = 0; i < options->operand_count; i++) {
        const char *path = options->operands[i];
        struct stat about;
        bool is_folder = stat(path, &about) == 0 && S_ISDIR(about.st_mode);
        status = graver(status, is_folder ? handle_folder(&batch, path, handle)
                                          : handle_job(&batch, path, handle));
    }
    arena_free(&batch.stale.arena);
    return status;
}
