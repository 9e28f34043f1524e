// The `params` section, and --set.
#include <string.h>

#include "job/schema/loader.h"

// As in YAML, quotes keep a value text. Nothing else of YAML's syntax applies: in a shell argument
// '#' or ': ' is simply part of a file name.
static enum status read_override(struct job_loader *loader, const char *text,
                                 struct definition *param) {
    size_t length = strlen(text);
    bool quoted = length >= 2 && strchr("'\"", text[0]) && text[length - 1] == text[0];
    char *copy = arena_copy_text(loader->arena, text + quoted, quoted ? length - 2 : length);
    struct item *item = arena_allocate(loader->arena, 1, sizeof *item);
    if (!copy || !item)
        return fail_memory(loader->error);
    *item = (struct item){.kind = ITEM_TEXT, .place = param->place, .text = copy};
    if (!quoted && length > 0 && !item_from_plain(item, copy, param->place))
        return fail_memory(loader->error);
    param->item = item;
    return STATUS_OK;
}

static enum status apply_override(struct job_loader *loader, const char *override) {
    const char *equals = strchr(override, '=');
    if (!equals)
        return fail(loader->error, STATUS_INVALID, "--set takes name=value, not '%s'", override);
    const char *name = arena_copy_text(loader->arena, override, (size_t)(equals - override));
    if (!name)
        return fail_memory(loader->error);
    struct definition *param = definition_find(loader, name);
    if (param)
        return read_override(loader, equals + 1, param);
    struct suggestion suggestion = {.wrong = name};
    definitions_offer(loader, DEFINITION_PARAM, DEFINITION_PARAM, &suggestion);
    const struct entry *section = mapping_find(loader->root, "params");
    return fail_at(loader->error, section ? section->place : loader->root->place,
                   "--set %s: the job has no param '%s'%s", override, name,
                   suggestion_hint(&suggestion).text);
}

static enum status define_param(struct job_loader *loader, struct definition *param) {
    const struct item *item = param->item;
    struct job_param *record = &loader->job->params[loader->job->param_count];
    if (item->kind == ITEM_NUMBER) {
        param->value = value_from_element(item->dtype, item->value, true);
        *record = (struct job_param){param->name, NULL, item->dtype, item->value};
    } else if (item->kind == ITEM_TEXT) {
        param->value = value_from_string(item->text);
        param->value.param = param->name;
        *record = (struct job_param){.name = param->name, .text = item->text};
    } else {
        return item_fail_kind(item, format_label("the param '%s'", param->name).text,
                              "a number, a boolean or a string", loader->error);
    }
    loader->job->param_count++;
    return STATUS_OK;
}

enum status load_params(struct job_loader *loader, const char *const overrides[], size_t count) {
    TRY(declare_section(loader, DEFINITION_PARAM));
    for (size_t i = 0; i < count; i++)
        TRY(apply_override(loader, overrides[i]));
    loader->job->params =
        arena_allocate(loader->arena, loader->definition_count, sizeof(struct job_param));
    if (!loader->job->params)
        return fail_memory(loader->error);
    for (size_t i = 0; i < loader->definition_count; i++)
        TRY(define_param(loader, &loader->definitions[i]));
    return STATUS_OK;
}
