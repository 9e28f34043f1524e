// The top level of a job file. Its sections are read in job/schema/.
#include "job/job.h"

#include <string.h>

#include "job/schema/loader.h"

static const char *const keys[] = {"version",  "name",       "description", "params",
                                   "datasets", "operations", "outputs",     "expect",
                                   "validate", "sweep",      "kernels",     NULL};

static enum status check_version(struct job_loader *loader) {
    const struct item *version = mapping_get(loader->root, "version");
    if (version && (!version->text || strcmp(version->text, "1") != 0))
        return item_fail_kind(version, "version", "1, the only one that this program reads",
                              loader->error);
    return STATUS_OK;
}

enum status schema_check_top_level(struct job_loader *loader) {
    const struct item *root = loader->root;
    if (root->kind == ITEM_NULL)
        return fail_at(loader->error, root->place, "the job is empty");
    // A later version may have other keys, so its number is the better complaint.
    TRY(check_version(loader));
    TRY(mapping_check_keys(root, keys, "the job", loader->error));
    const struct item *description = mapping_get(root, "description");
    if (description && !description->text)
        return item_fail_kind(description, "description", "text", loader->error);
    return STATUS_OK;
}

static enum status load_name(struct job_loader *loader) {
    const struct item *item = mapping_get(loader->root, "name");
    const char *name = NULL;
    if (!item)
        return STATUS_OK;
    TRY(field_text(loader, item, "name", &name));
    if (!*name)
        return fail_at(loader->error, item->place, "the name is empty");
    loader->job->name = name;
    return STATUS_OK;
}

static enum status load_validation(struct job_loader *loader) {
    const struct item *item = mapping_get(loader->root, "validate");
    const char *text = NULL;
    if (!item)
        return STATUS_OK;
    TRY(field_text(loader, item, "validate", &text));
    validation_parse(text, &loader->job->validation, loader->error);
    return error_locate(loader->error, item->place);
}

static enum status load_sections(struct job_loader *loader) {
    const struct job *job = loader->job;
    TRY(load_name(loader));
    TRY(load_validation(loader));
    TRY(definition_declare_section(loader, DEFINITION_DATASET));
    TRY(definition_declare_section(loader, DEFINITION_OPERATION));
    TRY(schema_load_kernels(loader));
    TRY(schema_load_datasets(loader));
    TRY(schema_load_operations(loader));
    TRY(schema_load_outputs(loader));
    TRY(schema_load_expectations(loader));
    if (job->output_count == 0 && job->expectation_count == 0)
        return fail_at(loader->error, loader->root->place,
                       "the job has no 'outputs' and no 'expect', so it would do nothing");
    return STATUS_OK;
}

struct job_loader schema_start_loader(struct job *job, const struct sweep *sweep,
                                      struct error *error) {
    job->path = sweep->path;
    job->name = sweep->name;
    job->text = sweep->document.text;
    return (struct job_loader){
        .job = job,
        .arena = &job->arena,
        .error = error,
        .root = sweep->document.root,
        .folder = sweep->folder,
        .builder = {.arena = &job->arena, .error = error},
    };
}

enum status schema_load_job(struct job_loader *loader, const struct param_choices *choices) {
    TRY(schema_check_top_level(loader));
    TRY(schema_load_params(loader, choices));
    for (size_t i = 0; i < loader->definition_count; i++)
        if (!loader->definitions[i].item)
            return fail_at(loader->error, loader->definitions[i].place,
                           "no value is given for the axis '%s'", loader->definitions[i].name);
    TRY(load_sections(loader));
    loader->job->graph = loader->builder.graph;
    loader->job->warnings = loader->builder.warnings;
    loader->job->warning_count = loader->builder.warning_count;
    return STATUS_OK;
}

// The job takes over the sweep's memory.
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
