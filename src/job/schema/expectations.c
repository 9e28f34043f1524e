// Reads the `expect` section.
#include "job/language/selection.h"
#include "job/schema/loader.h"

// Makes the scalar that tells whether the expectation holds; see struct job_expectation.
static const struct node *build_verdict(struct builder *builder, const struct node *truths) {
    const struct shape *shape = &truths->shape, scalar = {0};
    int64_t count = shape_elements(shape);
    if (shape->rank == 0 || count == 0)
        return graph_all(builder, truths);
    // The count is marked as a param, so that an array of another length reuses the kernel.
    const struct node *none = graph_constant(
        builder, DTYPE_INT64, &scalar, (struct constant){.value.i64 = count, .from_param = true});
    const struct node *indices =
        graph_generator(builder, DTYPE_INT64, shape, (struct generator){.kind = GENERATOR_INDEX});
    return graph_total(builder, REDUCE_MIN, graph_where(builder, truths, none, indices));
}

static enum status load_expectation(struct job_loader *loader, const struct item *item) {
    struct builder *builder = &loader->builder;
    struct expression expression = {0};
    struct value value = {0};
    builder->step = "expect";
    TRY(field_parse_step(loader, item, "an expectation", &expression));
    TRY(field_evaluate_step(loader, item, &expression, &value));
    bool is_selection = value.kind == VALUE_SELECTION;
    const struct node *truths =
        is_selection ? selection_fill(builder, value, true) : value_to_node(builder, value);
    if (!truths)
        return loader->error->status;
    // Any number but zero would pass, and so would NaN.
    if (truths->dtype != DTYPE_BOOL)
        return fail_at(loader->error, item->place,
                       "an expectation must be true or false, not %s; compare it, as in x > 0",
                       value_describe(value).text);
    const struct node *node = build_verdict(builder, truths);
    TRY(loader->error->status);
    struct job *job = loader->job;
    job->expectations[job->expectation_count++] =
        (struct job_expectation){item->text, item->place, node, truths->shape, is_selection};
    return STATUS_OK;
}

enum status schema_load_expectations(struct job_loader *loader) {
    const struct item *section = mapping_get(loader->root, "expect");
    if (!section || section->kind == ITEM_NULL)
        return STATUS_OK;
    if (section->kind == ITEM_MAPPING)
        return item_fail_kind(section, "expect", "a list of expressions", loader->error);
    bool several = section->kind == ITEM_LIST;
    size_t count = several ? section->count : 1;
    if (count > MAX_STEPS)
        return fail_at(loader->error, section->items[MAX_STEPS]->place,
                       "%zu expectations pass the limit of 10,000 steps", count);
    loader->job->expectations =
        arena_allocate(loader->arena, count, sizeof(struct job_expectation));
    if (!loader->job->expectations)
        return fail_memory(loader->error);
    for (size_t i = 0; i < count; i++)
        TRY(load_expectation(loader, several ? section->items[i] : section));
    return STATUS_OK;
}
