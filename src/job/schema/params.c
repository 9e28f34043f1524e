// Reads the `params` section, and applies what replaces its values: --set, a sweep's point or a
// record.
#include <string.h>

#include "job/schema/loader.h"

// As in YAML, quotes keep a value text. Nothing else of YAML's syntax applies: in a shell argument
// '#' or ': ' is simply part of a file name.
enum status schema_read_override(struct job_loader *loader, const char *text, struct place place,
                                 const struct item **read) {
    size_t length = strlen(text);
    bool quoted = length >= 2 && strchr("'\"", text[0]) && text[length - 1] == text[0];
    char *copy = arena_copy_text(loader->arena, text + quoted, quoted ? length - 2 : length);
    struct item *item = arena_allocate(loader->arena, 1, sizeof *item);
    if (!copy || !item)
        return fail_memory(loader->error);
    *item = (struct item){.kind = ITEM_TEXT, .place = place, .text = copy};
    if (!quoted && length > 0 && !item_from_plain(item, copy, place))
        return fail_memory(loader->error);
    *read = item;
    return STATUS_OK;
}

static const struct item *axis_of(const struct job_loader *loader, const char *name) {
    const struct item *section = mapping_get(loader->root, "sweep");
    return section ? mapping_get(section, name) : NULL;
}

static enum status apply_override(struct job_loader *loader, const char *override) {
    const char *equals = strchr(override, '=');
    if (!equals)
        return fail(loader->error, STATUS_INVALID, "--set takes name=value, not '%s'", override);
    const char *name = arena_copy_text(loader->arena, override, (size_t)(equals - override));
    if (!name)
        return fail_memory(loader->error);
    if (axis_of(loader, name))
        return STATUS_OK; // schema_load_axes applies it
    struct definition *param = definition_find(loader, name);
    if (param)
        return schema_read_override(loader, equals + 1, param->place, &param->item);
    struct suggestion suggestion = {.wrong = name};
    definition_offer_names(loader, DEFINITION_PARAM, DEFINITION_PARAM, &suggestion);
    const struct mapping_entry *section = mapping_find(loader->root, "params");
    return fail_at(loader->error, section ? section->place : loader->root->place,
                   "--set %s: the job has no param '%s'%s", override, name,
                   suggestion_hint(&suggestion).text);
}

static bool is_number(const struct item *item, const struct job_param *number) {
    return item && item->kind == ITEM_NUMBER && item->dtype == number->dtype &&
           memcmp(&item->value, &number->value, dtypes[item->dtype].size) == 0;
}

// Returns the job's own spelling of a number, or NULL if it has none. A path may hold that
// spelling, which the value alone does not tell.
static const char *spelling_in_job(const struct job_loader *loader, const struct definition *param,
                                   const struct job_param *number) {
    const struct item *axis = axis_of(loader, param->name);
    for (size_t i = 0; axis && axis->kind == ITEM_LIST && i < axis->count; i++)
        if (is_number(axis->items[i], number))
            return axis->items[i]->text;
    return is_number(param->item, number) ? param->item->text : NULL;
}

static enum status apply_given(struct job_loader *loader, const struct job_param *given) {
    struct definition *param = definition_find(loader, given->name);
    if (!param)
        return fail_at(loader->error, loader->root->place, "the job has no param '%s'",
                       given->name);
    const char *text = given->text ? given->text : given->spelling;
    text = text ? text : spelling_in_job(loader, param, given);
    text = arena_format(loader->arena, "%s",
                        text ? text : dtype_format_element(given->dtype, given->value).text);
    struct item *item = arena_allocate(loader->arena, 1, sizeof *item);
    if (!text || !item)
        return fail_memory(loader->error);
    *item = (struct item){.kind = given->text ? ITEM_TEXT : ITEM_NUMBER,
                          .place = param->place,
                          .text = text,
                          .dtype = given->dtype,
                          .value = given->value};
    param->item = item;
    return STATUS_OK;
}

// Declares each axis as a param without a value. An axis need not stand under `params` too.
static enum status declare_axes(struct job_loader *loader) {
    const struct item *section = NULL;
    struct job *job = loader->job;
    TRY(schema_section(loader, "sweep", &section));
    job->swept = arena_allocate(loader->arena, section->count, sizeof *job->swept);
    if (!job->swept)
        return fail_memory(loader->error);
    for (size_t i = 0; i < section->count; i++) {
        const struct mapping_entry *axis = &section->entries[i];
        if (!definition_find(loader, axis->key))
            TRY(definition_declare(loader, DEFINITION_PARAM, axis));
        definition_find(loader, axis->key)->item = NULL;
        job->swept[job->swept_count++] = axis->key;
    }
    return STATUS_OK;
}

// Gives each swept param its value at a point. The last axis varies fastest.
static void apply_point(struct job_loader *loader, const struct sweep *sweep, size_t point) {
    for (size_t i = sweep->axis_count; i-- > 0;) {
        const struct sweep_axis *axis = &sweep->axes[i];
        struct definition *param = definition_find(loader, axis->name);
        if (param)
            param->item = axis->values[point % axis->count];
        point /= axis->count;
    }
}

enum status schema_check_param_kind(struct job_loader *loader, const char *name,
                                    const struct item *item) {
    if (item->kind == ITEM_NUMBER || item->kind == ITEM_TEXT)
        return STATUS_OK;
    return item_fail_kind(item, label_format("the param '%s'", name).text,
                          "a number, a boolean or a string", loader->error);
}

static void define_param(struct job_loader *loader, struct definition *param) {
    const struct item *item = param->item;
    if (!item || schema_check_param_kind(loader, param->name, item) != STATUS_OK) {
        param->item = NULL;
        return;
    }
    struct job_param *record = &loader->job->params[loader->job->param_count++];
    if (item->kind == ITEM_NUMBER) {
        param->value = value_from_element(item->dtype, item->value, true);
        *record = (struct job_param){param->name, NULL, item->dtype, item->value, item->text};
    } else {
        param->value = value_from_string(item->text);
        param->value.param = param->name;
        *record =
            (struct job_param){.name = param->name, .text = item->text, .spelling = item->text};
    }
}

enum status schema_load_params(struct job_loader *loader, const struct param_choices *choices) {
    TRY(definition_declare_section(loader, DEFINITION_PARAM));
    TRY(declare_axes(loader));
    for (size_t i = 0; i < choices->override_count; i++)
        apply_override(loader, choices->overrides[i]);
    for (size_t i = 0; i < choices->given_count; i++)
        apply_given(loader, &choices->given[i]);
    if (choices->sweep)
        apply_point(loader, choices->sweep, choices->point);
    loader->job->params =
        arena_allocate(loader->arena, loader->definition_count, sizeof(struct job_param));
    if (!loader->job->params)
        return fail_memory(loader->error);
    for (size_t i = 0; i < loader->definition_count; i++)
        define_param(loader, &loader->definitions[i]);
    return loader->error->status;
}
