// The `operations` and `expect` sections. Operations come in any order, and are built depth first
// on a stack of their own, since a chain of them may be too long for recursion.
#include "job/language/selection.h"
#include "job/ops/order_statistics.h"
#include "job/schema/loader.h"

enum {
    CYCLE_NAMES_SHOWN = 12
};

// An operation that waits for the names it uses.
struct frame {
    struct definition *operation;
    struct expression expression;
    size_t next_name;
};

struct walk {
    struct job_loader *loader;
    struct frame *frames;
    size_t depth;
    bool *entered; // by definition
};

// A YAML number or boolean needs no parsing, and may have a spelling that Python lacks.
static enum status parse(struct job_loader *loader, const struct item *item, const char *subject,
                         struct expression *expression) {
    *expression = (struct expression){0};
    return item->kind == ITEM_NUMBER ? STATUS_OK
                                     : field_expression(loader, item, subject, expression);
}

static enum status evaluate(struct job_loader *loader, const struct item *item,
                            const struct expression *expression, struct value *value) {
    loader->builder.place = item->place;
    if (item->kind == ITEM_NUMBER) {
        *value = value_from_element(item->dtype, item->value, false);
        return STATUS_OK;
    }
    struct scope scope = definition_scope_of_all(loader);
    return expression_evaluate_with(expression, &loader->builder, &scope, loader->job->kernels,
                                    value);
}

// `operation` is on the stack, and the top one uses it at `place`.
static enum status fail_cycle(const struct walk *walk, const struct definition *operation,
                              struct place place) {
    size_t start = 0;
    while (walk->frames[start].operation != operation)
        start++;
    struct text names = {0};
    for (size_t i = start; i < walk->depth; i++) {
        if (i - start < CYCLE_NAMES_SHOWN || i + 1 == walk->depth)
            text_format(&names, "%s -> ", walk->frames[i].operation->name);
        else if (i - start == CYCLE_NAMES_SHOWN)
            text_format(&names, "... -> ");
    }
    fail_at(walk->loader->error, place, "'%s' depends on itself, in the cycle %s%s",
            operation->name, text_string(&names), operation->name);
    text_free(&names);
    return walk->loader->error->status;
}

// Pushes the definition if it is an operation that is still to be built.
static enum status visit(struct walk *walk, struct definition *definition, struct place place) {
    if (!definition || definition->kind != DEFINITION_OPERATION || definition->node)
        return STATUS_OK;
    bool *entered = &walk->entered[definition - walk->loader->definitions];
    if (*entered)
        return fail_cycle(walk, definition, place);
    *entered = true;
    struct frame *frame = &walk->frames[walk->depth++];
    *frame = (struct frame){.operation = definition};
    return parse(walk->loader, definition->item,
                 label_format("the operation '%s'", definition->name).text, &frame->expression);
}

static enum status advance(struct walk *walk) {
    struct job_loader *loader = walk->loader;
    struct frame *frame = &walk->frames[walk->depth - 1];
    if (frame->next_name < frame->expression.name_count) {
        struct name_use use = frame->expression.names[frame->next_name++];
        return visit(walk, definition_find(loader, use.name), use.place);
    }
    walk->depth--;
    struct value value = {0};
    loader->builder.step = frame->operation->name;
    TRY(evaluate(loader, frame->operation->item, &frame->expression, &value));
    return definition_set_value(loader, frame->operation, value);
}

enum status schema_load_operations(struct job_loader *loader) {
    size_t count = loader->definition_count;
    struct walk walk = {
        .loader = loader,
        .frames = arena_allocate(loader->arena, count, sizeof(struct frame)),
        .entered = arena_allocate(loader->arena, count, sizeof(bool)),
    };
    if (!walk.frames || !walk.entered)
        return fail_memory(loader->error);
    for (size_t i = 0; i < count; i++) {
        TRY(visit(&walk, &loader->definitions[i], loader->definitions[i].place));
        while (walk.depth > 0)
            TRY(advance(&walk));
    }
    return STATUS_OK;
}

// See struct job_expectation.
static const struct node *build_verdict(struct builder *builder, const struct node *truths) {
    const struct shape *shape = &truths->shape, scalar = {0};
    int64_t count = shape_elements(shape);
    if (shape->rank == 0 || count == 0)
        return graph_all(builder, truths);
    // As a param, so that an array of another length reuses the kernel.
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
    TRY(parse(loader, item, "an expectation", &expression));
    TRY(evaluate(loader, item, &expression, &value));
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
