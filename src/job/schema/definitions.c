// Keeps the job's names, and makes the scopes in which expressions find them.
#include <string.h>

#include "base/array.h"
#include "job/language/selection.h"
#include "job/schema/loader.h"

static const struct {
    const char *section, *noun;
} kinds[] = {
    [DEFINITION_PARAM] = {"params", "a param"},
    [DEFINITION_DATASET] = {"datasets", "a dataset"},
    [DEFINITION_OPERATION] = {"operations", "an operation"},
};

struct definition *definition_find(const struct job_loader *loader, const char *name) {
    size_t position = 0;
    bool found = hash_table_get(&loader->names, name, strlen(name), &position);
    return found ? &loader->definitions[position] : NULL;
}

enum status definition_declare(struct job_loader *loader, enum definition_kind kind,
                               const struct mapping_entry *entry) {
    if (!expression_is_name(entry->key))
        return fail_at(loader->error, entry->place,
                       "'%s' cannot name %s: a name is letters, digits and '_', starts with no "
                       "digit, and is no Python keyword",
                       entry->key, kinds[kind].noun);
    const struct definition *other = definition_find(loader, entry->key);
    if (other)
        return fail_at(loader->error, entry->place, "'%s' is already the name of %s, on line %d",
                       entry->key, kinds[other->kind].noun, other->place.line);
    size_t position = loader->definition_count;
    if (!ARRAY_GROW(loader->arena, loader->definitions, position) ||
        !hash_table_put(&loader->names, loader->arena, entry->key, position))
        return fail_memory(loader->error);
    loader->definitions[loader->definition_count++] = (struct definition){
        .kind = kind, .name = entry->key, .place = entry->place, .item = entry->value};
    return STATUS_OK;
}

enum status definition_declare_section(struct job_loader *loader, enum definition_kind kind) {
    const struct item *section = NULL;
    TRY(schema_section(loader, kinds[kind].section, &section));
    if (kind != DEFINITION_PARAM && section->count > MAX_STEPS)
        return fail_at(loader->error, section->entries[MAX_STEPS].place,
                       "%zu %s pass the limit of 10,000 steps", section->count,
                       kinds[kind].section);
    for (size_t i = 0; i < section->count; i++)
        TRY(definition_declare(loader, kind, &section->entries[i]));
    return STATUS_OK;
}

void definition_offer_names(const struct job_loader *loader, enum definition_kind first,
                            enum definition_kind last, struct suggestion *suggestion) {
    for (size_t i = 0; i < loader->definition_count; i++)
        if (loader->definitions[i].kind >= first && loader->definitions[i].kind <= last)
            suggestion_offer(suggestion, loader->definitions[i].name);
}

enum status definition_set_value(struct job_loader *loader, struct definition *step,
                                 struct value value) {
    struct job *job = loader->job;
    bool is_selection = value.kind == VALUE_SELECTION;
    struct value array =
        is_selection ? value : value_from_node(value_to_node(&loader->builder, value));
    TRY(loader->error->status);
    step->node = array.node;
    // A weak scalar stays weak under its name, so that it does not widen the arrays that it meets.
    step->value = value_is_weak(value) ? value : array;
    if (!ARRAY_APPEND(
            loader->arena, job->steps, job->step_count,
            (struct job_step){step->name, step->node, is_selection, selection_shape(array)}))
        return fail_memory(loader->error);
    return STATUS_OK;
}

static bool look_up_anything(void *context, const char *name, struct value *value) {
    const struct definition *definition = definition_find(context, name);
    if (definition)
        *value = definition->value;
    return definition != NULL;
}

static bool look_up_param(void *context, const char *name, struct value *value) {
    struct job_loader *loader = context;
    const struct definition *definition = definition_find(loader, name);
    if (definition && !definition->item) {
        builder_fail(&loader->builder, "'%s' is swept, so an axis cannot use it", name);
        return false;
    }
    if (!definition || definition->kind == DEFINITION_PARAM)
        return look_up_anything(context, name, value);
    builder_fail(&loader->builder, "'%s' is %s, and only params can be used here", name,
                 kinds[definition->kind].noun);
    return false;
}

static void offer_params(void *context, struct suggestion *suggestion) {
    definition_offer_names(context, DEFINITION_PARAM, DEFINITION_PARAM, suggestion);
}

static void offer_everything(void *context, struct suggestion *suggestion) {
    definition_offer_names(context, DEFINITION_PARAM, DEFINITION_OPERATION, suggestion);
}

struct scope definition_scope_of_params(struct job_loader *loader) {
    return (struct scope){.context = loader, .lookup = look_up_param, .offer_names = offer_params};
}

struct scope definition_scope_of_all(struct job_loader *loader) {
    return (struct scope){
        .context = loader, .lookup = look_up_anything, .offer_names = offer_everything};
}
