// The `outputs` section.
#include <inttypes.h>
#include <string.h>

#include "job/schema/destinations.h"
#include "job/schema/loader.h"
#include "job/selection.h"
#include "kernels/selection/pack.h"

static enum status find_step(struct job_loader *loader, struct job_output *output,
                             const struct node **mask) {
    const struct definition *step = definition_find(loader, output->name);
    if (step && step->node) {
        output->node = step->node;
        output->is_selection = step->value.kind == VALUE_SELECTION;
        output->shape = output->is_selection ? selection_shape(step->value) : step->node->shape;
        *mask = output->is_selection ? step->value.mask : NULL;
        return STATUS_OK;
    }
    struct suggestion suggestion = {.wrong = output->name};
    definitions_offer(loader, DEFINITION_DATASET, DEFINITION_OPERATION, &suggestion);
    return fail_at(loader->error, output->place, "the output '%s' names no dataset or operation%s",
                   output->name, step ? ", but a param" : suggestion_hint(&suggestion).text);
}

static enum status convert(struct job_loader *loader, const struct item *item,
                           struct job_output *output) {
    struct builder *builder = &loader->builder;
    enum dtype dtype = DTYPE_BOOL;
    TRY(field_dtype(loader, item, &dtype));
    if (dtypes[output->node->dtype].kind == KIND_COMPLEX && dtypes[dtype].kind != KIND_COMPLEX)
        return fail_at(loader->error, item->place,
                       "'%s' is complex, and %s would drop its imaginary part; use real() or abs()",
                       output->name, dtypes[dtype].name);
    builder->step = output->name;
    builder->place = item->place;
    output->node = build_cast(builder, output->node, dtype);
    return loader->error->status;
}

static enum status check_destination(struct job_loader *loader, struct destinations *destinations,
                                     struct job_output *output) {
    const char *holder = arena_format(loader->arena, "the output '%s', on line %d", output->name,
                                      output->place.line);
    TRY(destinations_add_output(destinations, output->path, holder, loader->error));
    TRY(format_for_output(output->path, &output->format, loader->error));
    // Whether the format can hold this array shows now, not after the run.
    struct text header = {0};
    enum status status =
        output->format->write_header(output->node->dtype, &output->shape, &header, loader->error);
    text_free(&header);
    return status;
}

// Sets `path` to the item that holds one, or NULL.
static enum status read_settings(struct job_loader *loader, const struct item *item,
                                 struct job_output *output, const struct item **path) {
    static const char *const keys[] = {"path", "print", "dtype", NULL};
    struct label subject = format_label("the output '%s'", output->name);
    if (item->kind == ITEM_TEXT) {
        output->print = strcmp(item->text, "print") == 0;
        *path = output->print ? NULL : item;
        struct suggestion suggestion = {.wrong = item->text};
        suggestion_offer(&suggestion, "print");
        if (*path && suggestion.best && !strpbrk(item->text, "./$"))
            return fail_at(loader->error, item->place, "'%s' is not a file's name%s", item->text,
                           suggestion_hint(&suggestion).text);
        return STATUS_OK;
    }
    if (item->kind != ITEM_MAPPING)
        return item_fail_kind(item, subject.text, "a path, 'print' or a mapping", loader->error);
    TRY(mapping_check_keys(item, keys, subject.text, loader->error));
    const struct item *print = mapping_get(item, "print"), *dtype = mapping_get(item, "dtype");
    *path = mapping_get(item, "path");
    if (print)
        TRY(field_flag(loader, print, "print", &output->print));
    if (!*path && !output->print)
        return fail_at(loader->error, item->place, "%s needs a 'path' or 'print: true'",
                       subject.text);
    return dtype ? convert(loader, dtype, output) : STATUS_OK;
}

static enum status pack(struct job_loader *loader, const struct node *mask,
                        struct job_output *output) {
    struct builder *builder = &loader->builder;
    builder->step = output->name;
    builder->place = definition_find(loader, output->name)->item->place;
    int64_t item_elements = shape_row_elements(&output->shape);
    struct routine routine =
        pack_routine(output->node->dtype, output->shape.lengths[0], item_elements);
    struct shape shape = {.rank = 2, .lengths = {routine.rows, routine.row_elements}};
    const struct node *inputs[] = {mask, output->node};
    output->node = build_routine(builder, &routine, &shape, inputs, item_elements ? 2 : 1);
    return loader->error->status;
}

static enum status check_printable(struct job_loader *loader, const struct job_output *output,
                                   struct place place) {
    // An empty array still prints a pair of brackets for each of its empty rows.
    int64_t printed = 1;
    for (int axis = 0; axis < output->shape.rank && output->shape.lengths[axis]; axis++)
        printed *= output->shape.lengths[axis];
    if (printed <= MAX_PRINTED_ELEMENTS)
        return STATUS_OK;
    return fail_at(loader->error, place,
                   "print takes up to 10,000 elements, and '%s' has %" PRId64 " %s; give it a path",
                   output->name, printed,
                   shape_elements(&output->shape) ? "elements" : "empty rows");
}

static enum status load_output(struct job_loader *loader, struct destinations *destinations,
                               const struct entry *entry, struct job_output *output) {
    const struct item *path = NULL;
    *output = (struct job_output){.name = entry->key, .place = entry->place};
    const struct node *mask = NULL;
    TRY(find_step(loader, output, &mask));
    TRY(read_settings(loader, entry->value, output, &path));
    if (mask)
        TRY(pack(loader, mask, output));
    else if (output->print)
        TRY(check_printable(loader, output, entry->value->place));
    if (!path)
        return STATUS_OK;
    TRY(field_path(loader, path, &output->path));
    check_destination(loader, destinations, output);
    return error_locate(loader->error, path->place);
}

static enum status protect_inputs(struct job_loader *loader, struct destinations *destinations) {
    const struct job *job = loader->job;
    struct stat job_file;
    if (stat(job->path, &job_file) == 0)
        TRY(destinations_add_input(destinations, &job_file, "the job file", loader->error));
    for (size_t i = 0; i < job->input_count; i++) {
        const struct job_input *input = &job->inputs[i];
        const char *holder = arena_format(loader->arena, "the input '%s'", input->name);
        for (size_t j = 0; j < input->source->file_count; j++) {
            const struct input_file *file = &input->source->files[j];
            struct stat identity = {.st_dev = file->device, .st_ino = file->inode};
            TRY(destinations_add_input(destinations, &identity, holder, loader->error));
        }
    }
    return STATUS_OK;
}

enum status load_outputs(struct job_loader *loader) {
    struct job *job = loader->job;
    const struct item *section = NULL;
    struct destinations destinations = {.arena = loader->arena};
    TRY(section_get(loader, "outputs", &section));
    TRY(protect_inputs(loader, &destinations));
    job->outputs = arena_allocate(loader->arena, section->count, sizeof *job->outputs);
    if (!job->outputs)
        return fail_memory(loader->error);
    for (size_t i = 0; i < section->count; i++) {
        TRY(load_output(loader, &destinations, &section->entries[i], &job->outputs[i]));
        job->output_count++;
    }
    return STATUS_OK;
}
