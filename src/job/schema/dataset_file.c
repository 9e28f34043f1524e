// Datasets that are read from a file.
#include <string.h>
#include <unistd.h>

#include "job/schema/loader.h"

// Those of every format, so that a job for one that this version lacks is refused for its format.
static const char *const keys[] = {"path",      "format",  "key",     "dtype",     "shape",
                                   "offset",    "columns", "missing", "delimiter", "decimal",
                                   "skip_rows", "header",  "stack",   NULL};

static enum status check_keys_apply(struct job_loader *loader, const struct item *dataset,
                                    const struct format *format) {
    for (size_t i = 0; i < dataset->count; i++) {
        const struct entry *entry = &dataset->entries[i];
        if (strcmp(entry->key, "path") != 0 && strcmp(entry->key, "format") != 0)
            return fail_at(loader->error, entry->place,
                           "'%s' does not apply to a single %s file, which describes itself",
                           entry->key, format->extension);
    }
    return STATUS_OK;
}

static enum status read_format_name(struct job_loader *loader, const struct item *dataset,
                                    const char **name) {
    const struct item *item = mapping_get(dataset, "format");
    if (!item)
        return STATUS_OK;
    const struct format *format = NULL;
    TRY(field_text(loader, item, "format", name));
    format_named(*name, &format, loader->error);
    return error_locate(loader->error, item->place);
}

static enum status open_input(struct job_loader *loader, const char *name, const struct item *item,
                              const char *format_name, struct source *source) {
    struct job *job = loader->job;
    const char *path = NULL;
    if (item->kind == ITEM_LIST)
        return fail_at(loader->error, item->place,
                       "this version reads one file a dataset, not a list of files");
    TRY(field_path(loader, item, &path));
    if (strpbrk(item->text, "*?[") && access(path, F_OK) != 0)
        return fail_at(loader->error, item->place,
                       "no file is named %s, and this version does not expand globs", path);
    // Room comes first, so that job_close finds every source that was opened.
    struct job_input *inputs =
        arena_grow(loader->arena, job->inputs, job->input_count, sizeof *inputs);
    if (!inputs)
        return fail_memory(loader->error);
    job->inputs = inputs;
    if (source_open(source, path, format_name, loader->error) != STATUS_OK)
        return error_locate(loader->error, item->place);
    job->inputs[job->input_count++] = (struct job_input){name, source};
    return STATUS_OK;
}

// Elements travel as they are stored, and become what the job computes with on the device.
static const struct node *build_decoded(struct builder *builder, const struct source *source) {
    if (source->dtype == DTYPE_BOOL)
        return build_cast(builder, build_source(builder, DTYPE_UINT8, &source->shape, source),
                          DTYPE_BOOL);
    const struct node *node = build_source(builder, source->dtype, &source->shape, source);
    if (source->swapped)
        node = build_unary(builder, SCALAR_BYTESWAP, node);
    if (source->dtype == DTYPE_FLOAT16 || source->dtype == DTYPE_BFLOAT16)
        node = build_cast(builder, node, DTYPE_FLOAT32);
    return node;
}

enum status load_file_dataset(struct job_loader *loader, struct definition *dataset) {
    const struct item *item = dataset->item, *path = item;
    const char *format_name = NULL;
    if (item->kind == ITEM_MAPPING) {
        TRY(mapping_check_keys(item, keys, format_label("the dataset '%s'", dataset->name).text,
                               loader->error));
        TRY(read_format_name(loader, item, &format_name));
        path = mapping_get(item, "path");
    }
    struct source *source = arena_allocate(loader->arena, 1, sizeof *source);
    if (!source)
        return fail_memory(loader->error);
    TRY(open_input(loader, dataset->name, path, format_name, source));
    TRY(check_keys_apply(loader, item, source->format));
    return define_step(loader, dataset, value_from_node(build_decoded(&loader->builder, source)));
}
