#include "batch/batch.h"

#include <dirent.h>
#include <stdlib.h>

#include "base/path.h"
#include "cli/terminal.h"
#include "device/twin.h"
#include "device/user_check.h"
#include "job/language/user_kernels.h"
#include "machine/ranks.h"
#include "run/run.h"

enum status batch_open(const struct batch *batch, const struct sweep *sweep, size_t point,
                       struct prepared_job *prepared, struct error *error) {
    const struct settings *settings = &batch->options->settings;
    *prepared = (struct prepared_job){0};
    TRY(sweep_open_point(sweep, point, &prepared->job, error));
    prepared->validation =
        settings->overrides_validation ? settings->validation : prepared->job.validation;
    return STATUS_OK;
}

enum status batch_find_devices(struct batch *batch, struct prepared_job *prepared,
                               struct error *error) {
    if (!batch->resolved) {
        batch->resolved = true;
        machine_resolve(&batch->machine, &batch->options->settings, &batch->machine_error);
        prepared->machine_seconds = batch->machine.survey_seconds;
        if (batch->machine.fell_back && ranks_own() == LEADER)
            terminal_format_notice("using the CPU: %s", batch->machine.survey.problem);
    }
    *error = batch->machine_error;
    return error->status;
}

// Both sides, whatever the devices: a job that is valid on a laptop should be valid on the server.
enum status compile_user_kernels(const struct machine *machine, struct job *job,
                                 struct error *error) {
    const struct gpu *gpu = NULL;
    for (int i = 0; !gpu && i < machine->entry_count; i++)
        gpu = machine->entries[i].gpu;
    for (size_t i = 0; job->kernels && i < job->kernels->function_count; i++)
        TRY(check_user_cuda(job->kernels->functions[i], gpu, error));
    return twins_load(job, error);
}

enum status batch_plan(const struct batch *batch, const struct machine **machine,
                       struct prepared_job *prepared, struct error *error) {
    struct job *job = &prepared->job;
    struct error too_small = {0};
    if (*machine != &batch->machine && machine_plan(*machine, job, prepared->validation,
                                                    &prepared->plan, &too_small) != STATUS_OK) {
        plan_free(&prepared->plan);
        *machine = &batch->machine;
    }
    if (*machine == &batch->machine)
        TRY(machine_plan(*machine, job, prepared->validation, &prepared->plan, error));
    TRY(compile_user_kernels(&batch->machine, job, error));
    prepared->planned = true;
    return STATUS_OK;
}

void prepared_job_free(struct prepared_job *prepared) {
    plan_free(&prepared->plan);
    twins_unload(&prepared->job);
    job_close(&prepared->job);
}

void print_new_warnings(const struct job *job, struct hash_table *reported, struct arena *arena) {
    for (size_t i = 0, position = 0; i < job->warning_count; i++) {
        const char *warning = job->warnings[i];
        if (hash_table_get(reported, warning, strlen(warning), &position))
            continue;
        terminal_print_warning(warning);
        // Without memory it is told again, which does no harm.
        const char *copy = job->swept_count ? arena_format(arena, "%s", warning) : NULL;
        if (copy)
            hash_table_put(reported, arena, copy, 0);
    }
}

enum status print_point_failure(const struct job *job, const struct error *error) {
    return terminal_print_failure_at(error, sweep_point_label(job).text);
}

enum status batch_graver_status(enum status a, enum status b) {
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
    return text_compare_naturally((*a)->d_name, (*b)->d_name);
}

static enum status handle_job(struct batch *batch, const char *path, sweep_handler *handle) {
    if (batch_is_stopping(batch)) {
        batch->unfinished = true;
        return STATUS_INTERRUPTED;
    }
    struct sweep sweep = {.overrides = batch->options->overrides,
                          .override_count = batch->options->override_count};
    // Without all the stale files, a glob might miss points.
    if (sweep_read(&sweep, path, NULL) == STATUS_OK && batch->stale.incomplete)
        fail_memory(&sweep.error);
    if (sweep.error.status == STATUS_OK &&
        sweep_find_points(&sweep, &batch->stale.files) == STATUS_OK)
        sweep_compare_points(&sweep);
    enum status status = handle(batch, &sweep);
    arena_free(&sweep.arena);
    return status;
}

static enum status handle_folder(struct batch *batch, const char *folder, sweep_handler *handle) {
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
        status = batch_graver_status(status,
                                     path ? handle_job(batch, path, handle) : fail_memory(&error));
        free(entries[i]);
    }
    free(entries);
    arena_free(&arena);
    return batch_graver_status(status, terminal_print_failure(&error));
}

bool batch_is_stopping(const struct batch *batch) {
    return interrupt_is_requested() || atomic_load(&batch->halted);
}

bool is_folder(const char *path) {
    struct stat about;
    return stat(path, &about) == 0 && S_ISDIR(about.st_mode);
}

enum status batch_for_each(struct batch *batch, sweep_handler *handle) {
    const struct options *options = batch->options;
    if (options->settings.host_memory)
        sources_fit_budget(options->settings.host_memory);
    enum status status = STATUS_OK;
    for (size_t i = 0; i < options->operand_count; i++) {
        const char *path = options->operands[i];
        status = batch_graver_status(status, is_folder(path) ? handle_folder(batch, path, handle)
                                                             : handle_job(batch, path, handle));
    }
    arena_free(&batch->stale.arena);
    return status;
}
