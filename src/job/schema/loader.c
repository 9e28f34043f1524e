// Reads the top level of a job file, and calls the reader of each section in turn.
#include "job/schema/loader.h"

#include <string.h>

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
    // A later version may have other keys, so a wrong version is reported before an unknown key.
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

enum status schema_section(struct job_loader *loader, const char *key,
                           const struct item **section) {
    static const struct item absent = {.kind = ITEM_NULL};
    const struct item *item = mapping_get(loader->root, key);
    *section = item ? item : &absent;
    if ((*section)->kind == ITEM_MAPPING || (*section)->kind == ITEM_NULL)
        return STATUS_OK;
    return item_fail_kind(*section, key, "a mapping (name: value, one a line)", loader->error);
}
