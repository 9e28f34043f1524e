// The top level of a job file. Its sections are read in job/schema/.
#include "job/job.h"

#include <string.h>

#include "base/file.h"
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

static enum status check_top_level(struct job_loader *loader) {
    const struct item *root = loader->root;
    if (root->kind == ITEM_NULL)
        return fail_at(loader->error, root->place, "the job is empty");
    // A later version may have other keys, so its number is the better complaint.
    TRY(check_version(loader));
    TRY(mapping_check_keys(root, keys, "the job", loader->error));
    const struct item *description = mapping_get(root, "description");
    if (description && !description->text)
        return item_fail_kind(description, "description", "text", loader->error);
    const struct entry *sweep = mapping_find(root, "sweep");
    if (sweep)
        return fail_at(loader->error, sweep->place,
                       "this version has no 'sweep'; run each point with --set name=value");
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

static enum status load_job(struct job_loader *loader, const char *const overrides[],
                            size_t override_count) {
    struct job *job = loader->job;
    // The record of a job that fails early has this, without its params inserted.
    const struct item *name = mapping_get(loader->root, "name");
    if (name && name->kind == ITEM_TEXT && name->text[0])
        job->name = name->text;
    TRY(check_top_level(loader));
    TRY(load_params(loader, overrides, override_count));
    TRY(load_name(loader));
    TRY(load_validation(loader));
    TRY(declare_section(loader, DEFINITION_DATASET));
    TRY(declare_section(loader, DEFINITION_OPERATION));
    TRY(load_kernels(loader));
    TRY(load_datasets(loader));
    TRY(load_operations(loader));
    TRY(load_outputs(loader));
    TRY(load_expectations(loader));
    if (job->output_count == 0 && job->expectation_count == 0)
        return fail_at(loader->error, loader->root->place,
                       "the job has no 'outputs' and no 'expect', so it would do nothing");
    return STATUS_OK;
}

// Reads the file unless there is a `text`.
static enum status open_job(struct job *job, const char *path, const char *text,
                            const char *const overrides[], size_t override_count,
                            struct error *error) {
    *job = (struct job){.path = path, .name = path_name(path)};
    struct arena *arena = &job->arena;
    const char *copy = arena_format(arena, "%s", path);
    const char *stem =
        arena_copy_text(arena, job->name, strlen(job->name) - strlen(path_extension(path)));
    const char *folder = path_folder(arena, path);
    if (!copy || !stem || !folder)
        return fail_memory(error);
    job->path = copy;
    job->name = stem;

    struct document document;
    enum status status =
        text ? document_parse(&document, arena, job->path, text, strlen(text), error)
             : document_load(&document, arena, job->path, error);
    job->text = document.text;
    TRY(status);
    struct job_loader loader = {
        .job = job,
        .arena = arena,
        .error = error,
        .root = document.root,
        .folder = folder,
        .builder = {.arena = arena, .error = error},
    };
    TRY(load_job(&loader, overrides, override_count));
    job->graph = loader.builder.graph;
    job->warnings = loader.builder.warnings;
    job->warning_count = loader.builder.warning_count;
    return STATUS_OK;
}

enum status job_open(struct job *job, const char *path, const char *const overrides[],
                     size_t override_count, struct error *error) {
    return open_job(job, path, NULL, overrides, override_count, error);
}

enum status job_parse(struct job *job, const char *name, const char *text, struct error *error) {
    return open_job(job, name, text, NULL, 0, error);
}

void job_close(struct job *job) {
    for (size_t i = 0; i < job->input_count; i++)
        source_close(job->inputs[i].source);
    arena_free(&job->arena);
    *job = (struct job){0};
}
