#include "job/job.h"

#include "job/schema/loader.h"

// Opens the sweep's first point. The job takes over the sweep's memory.
static enum status open_first_point(struct job *job, struct sweep *sweep, struct error *error) {
    enum status status = sweep_open_point(sweep, 0, job, error);
    job->parsed = sweep->arena;
    return status;
}

enum status job_open(struct job *job, const char *path, const char *const overrides[],
                     size_t override_count, struct error *error) {
    struct sweep sweep = {.overrides = overrides, .override_count = override_count};
    if (sweep_read(&sweep, path, NULL) == STATUS_OK)
        sweep_find_points(&sweep, NULL);
    return open_first_point(job, &sweep, error);
}

enum status job_parse(struct job *job, const char *name, const char *text, struct error *error) {
    struct sweep sweep = {0};
    if (sweep_read(&sweep, name, text) == STATUS_OK)
        sweep_find_points(&sweep, NULL);
    return open_first_point(job, &sweep, error);
}

enum status job_open_text(struct job *job, const char *path, const char *text,
                          const struct job_param params[], size_t param_count,
                          struct error *error) {
    struct sweep sweep = {0};
    if (sweep_read(&sweep, path, text) != STATUS_OK)
        return open_first_point(job, &sweep, error);
    *job = (struct job){.parsed = sweep.arena};
    struct job_loader loader = schema_start_loader(job, &sweep, error);
    return schema_load_job(&loader,
                           &(struct param_choices){.given = params, .given_count = param_count});
}

void job_close(struct job *job) {
    for (size_t i = 0; i < job->input_count; i++)
        source_close(job->inputs[i].source);
    arena_free(&job->arena);
    arena_free(&job->parsed);
    *job = (struct job){0};
}
