#include "job/sweep/sweep.h"

#include <string.h>

#include "base/path.h"
#include "job/schema/loader.h"

enum status sweep_read(struct sweep *sweep, const char *path, const char *text) {
    struct arena *arena = &sweep->arena;
    struct error *error = &sweep->error;
    sweep->point_count = 1;
    sweep->path = path;
    sweep->name = path_name(path);
    const char *copy = arena_format(arena, "%s", path);
    const char *stem =
        arena_copy_text(arena, sweep->name, strlen(sweep->name) - strlen(path_extension(path)));
    sweep->folder = path_folder(arena, path);
    if (!copy || !stem || !sweep->folder)
        return fail_memory(error);
    sweep->path = copy;
    sweep->name = stem;
    if ((text ? document_parse(&sweep->document, arena, copy, text, strlen(text), error)
              : document_load(&sweep->document, arena, copy, error)) != STATUS_OK) {
        sweep->document.root = NULL;
        return error->status;
    }
    const struct item *name = mapping_get(sweep->document.root, "name");
    if (name && name->kind == ITEM_TEXT && name->text[0])
        sweep->name = name->text;
    return STATUS_OK;
}

enum status sweep_find_points(struct sweep *sweep, const struct output_paths *expected) {
    if (!mapping_get(sweep->document.root, "sweep"))
        return STATUS_OK;
    struct job job = {.arena = sweep->arena};
    struct job_loader loader = schema_start_loader(&job, sweep, &sweep->error);
    // The axes are read even if the job has other mistakes, since they tell which files it should
    // have written. The first error is the one that is kept.
    schema_check_top_level(&loader);
    struct error later = {0};
    loader.error = loader.builder.error = &later;
    schema_load_params(&loader, &(struct param_choices){.overrides = sweep->overrides,
                                                        .override_count = sweep->override_count});
    if (sweep->error.status == STATUS_OK)
        sweep->error = later;
    later = (struct error){0};
    if (job.params)
        schema_load_axes(&loader, sweep, expected);
    if (sweep->error.status == STATUS_OK)
        sweep->error = later;
    sweep->arena = job.arena;
    return sweep->error.status;
}

size_t sweep_run_count(const struct sweep *sweep) {
    return sweep->error.status == STATUS_OK ? sweep->point_count : 1;
}

enum status sweep_open_point(const struct sweep *sweep, size_t point, struct job *job,
                             struct error *error) {
    *job = (struct job){0};
    struct job_loader loader = schema_start_loader(job, sweep, error);
    if (sweep->error.status != STATUS_OK) {
        *error = sweep->error;
        return error->status;
    }
    return schema_load_job(&loader, &(struct param_choices){.overrides = sweep->overrides,
                                                            .override_count = sweep->override_count,
                                                            .sweep = sweep,
                                                            .point = point});
}

struct label sweep_point_label(const struct job *job) {
    struct label label = {""};
    for (size_t axis = 0; axis < job->swept_count; axis++)
        for (size_t i = 0; i < job->param_count; i++)
            if (strcmp(job->params[i].name, job->swept[axis]) == 0)
                label = label_format("%s%s%s=%s", label.text, label.text[0] ? ", " : "",
                                     job->params[i].name, job->params[i].spelling);
    return label;
}
