#include "batch/prepared_job.h"

#include <string.h>

#include "base/notices.h"
#include "base/threads/interrupt.h"
#include "device/routines.h"
#include "machine/ranks.h"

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

// Returns the budget for the next plan, or 0 if the run did not fail for lack of a smaller one.
// Each is at least an eighth below the last plan's peak, so only a bounded number of plans are
// made.
static int64_t smaller_budget(const struct plan *plan, const struct error *error) {
    if (error->cause != CAUSE_GPU_MEMORY || ranks_count() > 1 || interrupt_is_requested())
        return 0;
    return min_int64(error->gpu_room, (int64_t)plan->device_bytes / 8 * 7);
}

bool prepared_job_plan_smaller(struct prepared_job *prepared, const struct batch *batch,
                               const struct machine *machine, struct outcome *outcome) {
    struct machine crowded = *machine;
    crowded.limits.device_memory = smaller_budget(&prepared->plan, &outcome->result.error);
    struct plan plan = {0};
    if (crowded.limits.device_memory == 0 ||
        machine_plan(&crowded, &prepared->job, prepared->validation, &plan, &(struct error){0}) !=
            STATUS_OK) {
        plan_free(&plan);
        return false;
    }
    plan_free(&prepared->plan);
    prepared->plan = plan;
    struct notices notices = {.lines = &outcome->result.notices,
                              .show = batch->request->callbacks->notice};
    notices_add(&notices, "%.1500s; planning again for %s of each GPU",
                outcome->result.error.message,
                label_format_bytes((double)crowded.limits.device_memory).text);
    struct text lines = outcome->result.notices;
    outcome->result.notices = (struct text){0};
    outcome_free(outcome);
    *outcome = (struct outcome){.result.notices = lines};
    return true;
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
