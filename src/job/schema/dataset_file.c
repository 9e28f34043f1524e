// This file loads the datasets that are read from a file, or from the files of a glob or a list.
#include "base/array.h"
#include "format/glob.h"
#include "format/joined.h"
#include "job/schema/loader.h"

static enum status append_paths(struct job_loader *loader, const struct item *item,
                                struct path_list *list) {
    const char *pattern = NULL;
    TRY(field_relative_path(loader, item, &pattern));
    glob_append(list, loader->arena, loader->folder, pattern, MAX_JOINED_FILES, loader->error);
    return error_locate(loader->error, item->place);
}

static enum status find_paths(struct job_loader *loader, const struct item *item,
                              struct path_list *list) {
    if (item->kind != ITEM_LIST)
        return append_paths(loader, item, list);
    if (item->count == 0)
        return fail_at(loader->error, item->place, "the list of files is empty");
    for (size_t i = 0; i < item->count; i++)
        TRY(append_paths(loader, item->items[i], list));
    return STATUS_OK;
}

static enum status open_input(struct job_loader *loader, const char *name, const struct item *item,
                              bool stack, const struct source_options *options,
                              struct source *source) {
    struct job *job = loader->job;
    struct path_list list = {0};
    TRY(find_paths(loader, item, &list));
    // The list grows before the source is opened, so that job_close finds every open source.
    if (!ARRAY_GROW(loader->arena, job->inputs, job->input_count))
        return fail_memory(loader->error);
    enum status status =
        list.count == 1 && !stack
            ? source_open(source, list.paths[0], options, loader->error)
            : source_open_joined(source, list.paths, list.count, stack, options, loader->error);
    if (status != STATUS_OK)
        return error_locate(loader->error, item->place);
    source_park(source);
    job->inputs[job->input_count++] = (struct job_input){name, source, list.globs, list.glob_count};
    return STATUS_OK;
}

// Builds the nodes that turn stored elements into those that the job computes with. The elements
// reach the device as they are stored, and are converted there.
static const struct node *build_decoded(struct builder *builder, const struct source *source) {
    if (source->dtype == DTYPE_BOOL)
        return graph_cast(builder, graph_source(builder, DTYPE_UINT8, &source->shape, source),
                          DTYPE_BOOL);
    const struct node *node = graph_source(builder, source->dtype, &source->shape, source);
    if (source->swapped)
        node = graph_unary(builder, SCALAR_BYTESWAP, node);
    if (source->dtype == DTYPE_FLOAT16 || source->dtype == DTYPE_BFLOAT16)
        node = graph_cast(builder, node, DTYPE_FLOAT32);
    return node;
}

enum status schema_load_file_dataset(struct job_loader *loader, struct definition *dataset) {
    const struct item *item = dataset->item, *path = item;
    struct source *source = arena_allocate(loader->arena, 1, sizeof *source);
    struct source_options *options = arena_allocate(loader->arena, 1, sizeof *options);
    if (!source || !options)
        return fail_memory(loader->error);
    bool stack = false;
    if (item->kind == ITEM_MAPPING) {
        TRY(schema_load_source_options(loader, dataset, options));
        path = mapping_get(item, "path");
        const struct item *stacking = mapping_get(item, "stack");
        if (stacking)
            TRY(field_flag(loader, stacking, "stack", &stack));
    }
    if (open_input(loader, dataset->name, path, stack, options, source) != STATUS_OK) {
        loader->job->unopened = dataset->name;
        return loader->error->status;
    }
    return definition_set_value(loader, dataset,
                                value_from_node(build_decoded(&loader->builder, source)));
}
