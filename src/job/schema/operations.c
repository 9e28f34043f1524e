// Reads the `operations` section. Operations come in any order, so each is built after those that
// it uses, depth first. The walk keeps a stack of its own, since a chain of operations may be too
// long for recursion.
#include "job/schema/loader.h"

enum {
    CYCLE_NAMES_SHOWN = 12
};

// A frame is an operation that waits for the names that it uses to be built.
struct frame {
    struct definition *operation;
    struct expression expression;
    size_t next_name;
};

struct walk {
    struct job_loader *loader;
    struct frame *frames;
    size_t depth;
    bool *entered; // for each definition, whether it has been pushed
};

// Reports a cycle: `operation` is on the stack, and the top one uses it at `place`.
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
    return field_parse_step(walk->loader, definition->item,
                            label_format("the operation '%s'", definition->name).text,
                            &frame->expression);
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
    TRY(field_evaluate_step(loader, frame->operation->item, &frame->expression, &value));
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
