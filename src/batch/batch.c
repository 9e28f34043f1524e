#include "batch/batch.h"

#include <dirent.h>
#include <stdlib.h>

#include "base/path.h"
#include "base/threads/interrupt.h"
#include "machine/ranks.h"
#include "run/run.h"

void batch_init(struct batch *batch, const struct batch_request *request) {
    *batch = (struct batch){.request = request};
    if (request->settings.host_memory)
        source_fit_budget(request->settings.host_memory);
}

enum status batch_find_devices(struct batch *batch, struct error *error) {
    if (!batch->resolved) {
        batch->resolved = true;
        machine_resolve(&batch->machine, &batch->request->settings, &batch->machine_error);
        if (batch->machine.fell_back && ranks_own() == LEADER)
            request_notify(batch->request, "using the CPU: %s", batch->machine.survey.problem);
        // An error about such a GPU names it already.
        const struct gpu_survey *survey = &batch->machine.survey;
        for (int i = 0; i < survey->count && batch->machine_error.status == STATUS_OK; i++)
            if (survey->gpus[i].problem[0])
                request_notify(batch->request, "%s", survey->gpus[i].problem);
    }
    *error = batch->machine_error;
    return error->status;
}

enum status batch_graver_status(enum status a, enum status b) {
    static const enum status order[] = {STATUS_MISMATCH, STATUS_FAILED, STATUS_INVALID,
                                        STATUS_EXPECTATION_FAILED, STATUS_INTERRUPTED};
    for (size_t i = 0; i < COUNT_OF(order); i++)
        if (a == order[i] || b == order[i])
            return order[i];
    return STATUS_OK;
}

void batch_note_status(struct batch *batch, enum status status) {
    enum status seen = atomic_load(&batch->gravest);
    while (!atomic_compare_exchange_weak(&batch->gravest, &seen, batch_graver_status(seen, status)))
        continue;
}

bool batch_is_stopping(const struct batch *batch) {
    return interrupt_is_requested() || atomic_load(&batch->halted);
}

static bool is_folder(const char *path) {
    struct stat about;
    return stat(path, &about) == 0 && S_ISDIR(about.st_mode);
}

bool batch_has_one_file(const struct batch *batch) {
    return batch->request->path_count == 1 && !is_folder(batch->request->paths[0]);
}

static int is_job_file(const struct dirent *entry) {
    const char *extension = path_extension(entry->d_name);
    return entry->d_name[0] != '.' && entry->d_type != DT_DIR &&
           (strcasecmp(extension, ".yaml") == 0 || strcasecmp(extension, ".yml") == 0);
}

static int in_natural_order(const struct dirent **a, const struct dirent **b) {
    return text_compare_naturally((*a)->d_name, (*b)->d_name);
}

// A file that cannot be read reaches the handler too, as a sweep whose error is set.
static enum status handle_job(struct batch *batch, const char *path, batch_handler *handle,
                              void *context) {
    if (batch_is_stopping(batch)) {
        batch->unfinished = true;
        return STATUS_INTERRUPTED;
    }
    struct sweep sweep = {.overrides = batch->request->overrides,
                          .override_count = batch->request->override_count};
    // A sweep's glob also matches stale files, so it might miss points if their list is incomplete.
    if (sweep_read(&sweep, path, NULL) == STATUS_OK && batch->stale.incomplete)
        fail_memory(&sweep.error);
    if (sweep.error.status == STATUS_OK &&
        sweep_find_points(&sweep, &batch->stale.files) == STATUS_OK)
        sweep_compare_points(&sweep);
    enum status status = handle(batch, &sweep, context);
    arena_free(&sweep.arena);
    return status;
}

static enum status handle_folder(struct batch *batch, const char *folder, batch_handler *handle,
                                 void *context) {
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
        status = batch_graver_status(status, path ? handle_job(batch, path, handle, context)
                                                  : fail_memory(&error));
        free(entries[i]);
    }
    free(entries);
    arena_free(&arena);
    return batch_graver_status(status, request_report_failure(batch->request, &error));
}

enum status batch_for_each(struct batch *batch, batch_handler *handle, void *context) {
    enum status gravest = STATUS_OK;
    for (size_t i = 0; i < batch->request->path_count; i++) {
        const char *path = batch->request->paths[i];
        enum status status = is_folder(path) ? handle_folder(batch, path, handle, context)
                                             : handle_job(batch, path, handle, context);
        gravest = batch_graver_status(gravest, status);
    }
    arena_free(&batch->stale.arena);
    return gravest;
}
