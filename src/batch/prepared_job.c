#include "batch/prepared_job.h"

#include <string.h>

#include "device/routines.h"

static void choose_validation(struct prepared_job *prepared, const struct batch *batch) {
    const struct settings *settings = &batch->request->settings;
    prepared->validation =
        settings->overrides_validation ? settings->validation : prepared->job.validation;
}

enum status prepared_job_open(struct prepared_job *prepared, const struct batch *batch,
                              const struct sweep *sweep, size_t point, struct error *error) {
    TRY(sweep_open_point(sweep, point, &prepared->job, error));
    choose_validation(prepared, batch);
    return STATUS_OK;
}

enum status prepared_job_open_text(struct prepared_job *prepared, const struct batch *batch,
                                   const char *path, const char *text,
                                   const struct job_param params[], size_t param_count,
                                   struct error *error) {
    TRY(job_open_text(&prepared->job, path, text, params, param_count, error));
    choose_validation(prepared, batch);
    return STATUS_OK;
}

// Compiles both the CUDA and the C source of each user's kernel, whatever the devices are: a job
// that is valid on a laptop should be valid on the server.
static enum status compile_user_kernels(struct prepared_job *prepared,
                                        const struct machine *machine, struct error *error) {
    const struct gpu *gpus[MAX_DEVICE_ENTRIES];
    int count = 0;
    for (int i = 0; i < machine->entry_count; i++)
        if (machine->entries[i].gpu)
            gpus[count++] = machine->entries[i].gpu;
    TRY(device_prepare_routines(&prepared->job, gpus, count, error));
    prepared->planned = true;
    return STATUS_OK;
}

enum status prepared_job_plan(struct prepared_job *prepared, struct batch *batch,
                              struct error *error) {
    TRY(batch_find_devices(batch, error));
    TRY(machine_plan(&batch->machine, &prepared->job, prepared->validation, &prepared->plan,
                     error));
    return compile_user_kernels(prepared, &batch->machine, error);
}

enum status prepared_job_plan_for_part(struct prepared_job *prepared, struct batch *batch,
                                       const struct machine *part, bool *fits,
                                       struct error *error) {
    struct error too_small = {0};
    *fits = machine_plan(part, &prepared->job, prepared->validation, &prepared->plan, &too_small) ==
            STATUS_OK;
    if (*fits)
        return compile_user_kernels(prepared, &batch->machine, error);
    plan_free(&prepared->plan);
    return prepared_job_plan(prepared, batch, error);
}

void prepared_job_free(struct prepared_job *prepared) {
    plan_free(&prepared->plan);
    device_release_routines(&prepared->job);
    job_close(&prepared->job);
}

void prepared_job_report_warnings(const struct prepared_job *prepared, const struct batch *batch,
                                  struct reported_warnings *reported) {
    const struct job *job = &prepared->job;
    for (size_t i = 0, position = 0; i < job->warning_count; i++) {
        const char *warning = job->warnings[i];
        if (hash_table_get(&reported->texts, warning, strlen(warning), &position))
            continue;
        batch->request->callbacks->warning(warning);
        // If memory runs out here, the next point repeats the warning, which does no harm.
        const char *copy = job->swept_count ? arena_format(&reported->arena, "%s", warning) : NULL;
        if (copy)
            hash_table_put(&reported->texts, &reported->arena, copy, 0);
    }
}
