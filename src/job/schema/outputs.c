// Reads the `outputs` section.
#include <inttypes.h>
#include <string.h>

#include "base/array.h"
#include "job/language/selection.h"
#include "job/schema/loader.h"
#include "job/schema/output_files.h"
#include "kernels/selection/pack.h"

// The settings are what the job says about one output. Absent items are NULL.
struct output_settings {
    const struct item *item; // the output's whole value
    const struct item *path, *dtype, *key, *columns;
    bool print;
};

// Finds the dataset or operation that an output or a column names. `role` says which, for the
// message.
static enum status find_step(struct job_loader *loader, const char *role, const char *name,
                             struct place place, const struct definition **found) {
    const struct definition *step = *found = definition_find(loader, name);
    if (step && step->node)
        return STATUS_OK;
    struct suggestion suggestion = {.wrong = name};
    definition_offer_names(loader, DEFINITION_DATASET, DEFINITION_OPERATION, &suggestion);
    return fail_at(loader->error, place, "the %s '%s' names no dataset or operation%s", role, name,
                   step ? ", but a param" : suggestion_hint(&suggestion).text);
}

static struct job_output output_of(const struct definition *step, const char *name,
                                   struct place place, bool print) {
    bool is_selection = step->value.kind == VALUE_SELECTION;
    return (struct job_output){
        .name = name,
        .place = place,
        .node = step->node,
        .is_selection = is_selection,
        .shape = is_selection ? selection_shape(step->value) : step->node->shape,
        .print = print,
    };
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
    output->node = graph_cast(builder, output->node, dtype);
    return loader->error->status;
}

static enum status read_short_form(struct job_loader *loader, struct output_settings *settings) {
    const struct item *item = settings->item;
    settings->print = strcmp(item->text, "print") == 0;
    settings->path = settings->print ? NULL : item;
    struct suggestion suggestion = {.wrong = item->text};
    suggestion_offer(&suggestion, "print");
    if (settings->path && suggestion.best && !strpbrk(item->text, "./$"))
        return fail_at(loader->error, item->place, "'%s' is not a file's name%s", item->text,
                       suggestion_hint(&suggestion).text);
    return STATUS_OK;
}

static enum status read_settings(struct job_loader *loader, const struct mapping_entry *entry,
                                 struct output_settings *settings) {
    const char *key = writer_array_key.name, *columns = writer_columns_key.name;
    const char *const keys[] = {"path", "print", "dtype", key, columns, NULL};
    const struct item *item = settings->item = entry->value;
    struct label subject = label_format("the output '%s'", entry->key);
    if (item->kind == ITEM_TEXT)
        return read_short_form(loader, settings);
    if (item->kind != ITEM_MAPPING)
        return item_fail_kind(item, subject.text, "a path, 'print' or a mapping", loader->error);
    TRY(mapping_check_keys(item, keys, subject.text, loader->error));
    const struct item *print = mapping_get(item, "print");
    settings->path = mapping_get(item, "path");
    settings->dtype = mapping_get(item, "dtype");
    settings->key = mapping_get(item, key);
    settings->columns = mapping_get(item, columns);
    if (print)
        TRY(field_flag(loader, print, "print", &settings->print));
    if (!settings->path && (settings->key || settings->columns))
        return fail_at(loader->error, item->place, "%s has '%s', so it needs a 'path'",
                       subject.text, settings->key ? key : columns);
    if (!settings->path && !settings->print)
        return fail_at(loader->error, item->place, "%s needs a 'path' or 'print: true'",
                       subject.text);
    return STATUS_OK;
}

// Replaces a selection's dense array with blocks that hold its kept rows, packed together.
static enum status pack(struct job_loader *loader, const struct definition *step,
                        struct job_output *output) {
    struct builder *builder = &loader->builder;
    builder->step = step->name;
    builder->place = step->item->place;
    int64_t item_elements = shape_row_elements(&output->shape);
    struct routine routine =
        pack_routine(output->node->dtype, output->shape.lengths[0], item_elements);
    struct shape shape = {.rank = 2, .lengths = {routine.rows, routine.row_elements}};
    const struct node *inputs[] = {step->value.mask, output->node};
    output->node = graph_routine(builder, &routine, &shape, inputs, item_elements ? 2 : 1);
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

static enum status add_output(struct job_loader *loader, const struct definition *step,
                              const struct output_settings *settings, struct job_output *output) {
    struct job *job = loader->job;
    if (output->is_selection)
        TRY(pack(loader, step, output));
    else if (output->print)
        TRY(check_printable(loader, output, settings->item->place));
    if (!ARRAY_APPEND(loader->arena, job->outputs, job->output_count, *output))
        return fail_memory(loader->error);
    return STATUS_OK;
}

static enum status open_file(struct output_files *files, const struct mapping_entry *entry,
                             const struct output_settings *settings, size_t *file) {
    struct job_loader *loader = files->loader;
    TRY(output_files_open(files, entry, settings->path, file));
    const struct writer *writer = loader->job->files[*file].writer;
    if (settings->key && writer_check_key(writer, &writer_array_key, loader->error) != STATUS_OK)
        return error_locate(loader->error, settings->key->place);
    if (settings->columns &&
        writer_check_key(writer, &writer_columns_key, loader->error) != STATUS_OK)
        return error_locate(loader->error, settings->columns->place);
    return STATUS_OK;
}

static enum status load_array(struct output_files *files, const struct mapping_entry *entry,
                              const struct output_settings *settings) {
    struct job_loader *loader = files->loader;
    const struct definition *step = NULL;
    TRY(find_step(loader, "output", entry->key, entry->place, &step));
    struct job_output output = output_of(step, entry->key, entry->place, settings->print);
    if (settings->dtype)
        TRY(convert(loader, settings->dtype, &output));
    if (settings->path) {
        const char *key = entry->key;
        size_t file = 0;
        TRY(open_file(files, entry, settings, &file));
        if (settings->key)
            TRY(field_text(loader, settings->key, writer_array_key.name, &key));
        output_files_add(files, file, key, &output);
        TRY(error_locate(loader->error, (settings->key ? settings->key : settings->path)->place));
    }
    return add_output(loader, step, settings, &output);
}

// Reads the column at `index`. `columns` is a list of steps, or a mapping from headings to steps.
static enum status load_column(struct output_files *files, const struct mapping_entry *entry,
                               const struct output_settings *settings, size_t file, size_t index) {
    struct job_loader *loader = files->loader;
    const struct item *columns = settings->columns;
    bool is_list = columns->kind == ITEM_LIST;
    const struct item *item = is_list ? columns->items[index] : columns->entries[index].value;
    const struct definition *step = NULL;
    const char *step_name = NULL;
    TRY(field_text(loader, item, "a column", &step_name));
    TRY(find_step(loader, "column", step_name, item->place, &step));
    const char *heading = is_list ? step_name : columns->entries[index].key;
    const char *name = arena_format(loader->arena, "%s.%s", entry->key, heading);
    if (!name)
        return fail_memory(loader->error);
    struct job_output output = output_of(step, name, item->place, settings->print);
    if (output.shape.rank == 0) {
        output.shape = (struct shape){1, {1}};
        loader->builder.step = step->name;
        loader->builder.place = item->place;
        output.node = graph_reshape(&loader->builder, output.node, &output.shape);
        TRY(loader->error->status);
    }
    if (output.shape.rank != 1)
        return fail_at(loader->error, item->place, "a column must be 1-D, and '%s' is %d-D",
                       step_name, output.shape.rank);
    output_files_add(files, file, heading, &output);
    TRY(error_locate(loader->error, item->place));
    return add_output(loader, step, settings, &output);
}

static enum status load_table(struct output_files *files, const struct mapping_entry *entry,
                              const struct output_settings *settings) {
    struct error *error = files->loader->error;
    const struct item *columns = settings->columns;
    if (columns->kind != ITEM_LIST && columns->kind != ITEM_MAPPING)
        return item_fail_kind(columns, writer_columns_key.name, "a list of names, such as [t, v]",
                              error);
    if (columns->count == 0)
        return fail_at(error, columns->place, "'%s' is empty", writer_columns_key.name);
    if (settings->dtype)
        return fail_at(error, settings->dtype->place,
                       "each column keeps its own type; cast in an operation, as in float32(x)");
    // The record names a column "output.heading". Those names differ only if an output's name has
    // no dot.
    if (!expression_is_name(entry->key))
        return fail_at(
            error, entry->place,
            "'%s' cannot name an output: use letters, digits and '_', as for an operation",
            entry->key);
    size_t file = 0;
    TRY(open_file(files, entry, settings, &file));
    for (size_t i = 0; i < columns->count; i++)
        TRY(load_column(files, entry, settings, file, i));
    return STATUS_OK;
}

enum status schema_load_outputs(struct job_loader *loader) {
    const struct item *section = NULL;
    struct output_files files = {.loader = loader, .targets = {.arena = loader->arena}};
    TRY(schema_section(loader, "outputs", &section));
    for (size_t i = 0; i < section->count; i++) {
        const struct mapping_entry *entry = &section->entries[i];
        struct output_settings settings = {0};
        TRY(read_settings(loader, entry, &settings));
        TRY((settings.columns ? load_table : load_array)(&files, entry, &settings));
    }
    return output_files_check_inputs(&files);
}
