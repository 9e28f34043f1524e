// Datasets that are read from a file.
#include <string.h>
#include <unistd.h>

#include "job/schema/loader.h"

static enum status open_input(struct job_loader *loader, const char *name, const struct item *item,
                              const struct source_options *options, struct source *source) {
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
    if (source_open(source, path, options, loader->error) != STATUS_OK)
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
    struct source *source = arena_allocate(loader->arena, 1, sizeof *source);
    struct source_options *options = arena_allocate(loader->arena, 1, sizeof *options);
    if (!source || !options)
        return fail_memory(loader->error);
    if (item->kind == ITEM_MAPPING) {
        TRY(load_source_options(loader, dataset, options));
        path = mapping_get(item, "path");
    }
    TRY(open_input(loader, dataset->name, path, options, source));
    return define_step(loader, dataset, value_from_node(build_decoded(&loader->builder, source)));
}
