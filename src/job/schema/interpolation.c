#include "job/schema/interpolation.h"

#include <ctype.h>
#include <string.h>

#include "base/path.h"

static enum status fail_unknown_param(struct job_loader *loader, const struct item *item,
                                      const char *dollar, const char *name, size_t length) {
    struct label wrong = label_format("%.*s", (int)length, name);
    struct suggestion suggestion = {.wrong = wrong.text};
    definition_offer_names(loader, DEFINITION_PARAM, DEFINITION_PARAM, &suggestion);
    struct label hint = suggestion_hint(&suggestion);
    if (!suggestion.best)
        hint = label_format("; the environment is never read, and $$ is a dollar");
    else if (name == dollar + 1 && strncmp(name, suggestion.best, strlen(suggestion.best)) == 0)
        hint = label_format("; did you mean '${%s}%s'?", suggestion.best,
                            wrong.text + strlen(suggestion.best));
    return fail_at(loader->error, item_place_at(item, dollar), "unknown param '%s'%s", wrong.text,
                   hint.text);
}

// Inserts a string param into an expression. Text with an operator gets parentheses, so that with
// dt = "1/252", `1/$dt` is 252. Names, slices and other fragments go in as they are.
static enum status insert_operand(struct job_loader *loader, const struct item *param,
                                  struct text *result) {
    struct arena arena = {0};
    struct expression expression = {0};
    struct error error = {0};
    enum status status = expression_parse(&arena, param->text, param->place, &expression, &error);
    bool compound = status == STATUS_OK && expression_is_compound(&expression);
    arena_free(&arena);
    text_format(result, compound ? "(%s)" : "%s", param->text);
    return status == STATUS_FAILED ? fail_memory(loader->error) : STATUS_OK;
}

// Follows strings and comments through a text. `closer` is the character that would end the one
// that is open, or 0 if none is. Returns the same for the text after `next`.
static char closer_after(char closer, char next) {
    if (closer)
        return next == closer ? '\0' : closer;
    if (next == '\'' || next == '"')
        return next;
    return next == '#' ? '\n' : '\0';
}

static enum status insert_stem(struct job_loader *loader, const struct definition *param,
                               struct place place, struct text *result) {
    if (param->item->kind != ITEM_TEXT)
        return fail_at(loader->error, place, "'.stem' needs a file's name, and '%s' is %s",
                       param->name, item_describe(param->item).text);
    const char *name = path_name(param->item->text);
    text_append(result, name, strlen(name) - strlen(path_extension(name)));
    return STATUS_OK;
}

// Appends what the `$name`, `${name}` or `${name.stem}` at `*at` stands for, and moves past it.
static enum status insert_param(struct job_loader *loader, const struct item *item,
                                enum interpolation_target into, const char **at,
                                struct text *result) {
    const char *dollar = *at;
    bool braced = dollar[1] == '{';
    const char *name = dollar + 1 + braced;
    size_t length = 0, position = 0;
    while (isalnum((unsigned char)name[length]) || name[length] == '_')
        length++;
    size_t stem = braced && strncmp(name + length, ".stem", 5) == 0 ? 5 : 0;
    if (length == 0 || (braced && name[length + stem] != '}'))
        return fail_at(loader->error, item_place_at(item, dollar),
                       "'$' must start $name or ${name}%s; write $$ for a dollar",
                       braced && name[length] == '.' ? " or ${name.stem}" : "");
    if (!hash_table_get(&loader->names, name, length, &position) ||
        loader->definitions[position].kind != DEFINITION_PARAM)
        return fail_unknown_param(loader, item, dollar, name, length);
    *at = name + length + stem + braced;
    const struct definition *param = &loader->definitions[position];
    if (!param->item)
        return fail_at(loader->error, item_place_at(item, dollar),
                       "'%s' is swept, so an axis cannot use it", param->name);
    // In an expression a number goes in by name: as digits, `$a ** 2` would be -9 for a = -3. The
    // padding keeps the columns of messages right.
    if (into == INTO_EXPRESSION && param->item->kind == ITEM_NUMBER && !stem) {
        text_format(result, "%-*s", (int)(*at - dollar), param->name);
        return STATUS_OK;
    }
    loader->inserted_bytes += strlen(param->item->text);
    if (loader->inserted_bytes > MAX_DOCUMENT_BYTES)
        return fail_at(loader->error, item_place_at(item, dollar),
                       "with its params inserted the job passes the limit of 1 MiB");
    if (stem)
        return insert_stem(loader, param, item_place_at(item, dollar), result);
    if (into == INTO_EXPRESSION)
        return insert_operand(loader, param->item, result);
    text_format(result, "%s", param->item->text);
    return STATUS_OK;
}

enum status interpolation_expand(struct job_loader *loader, const struct item *item,
                                 enum interpolation_target into, const char **text) {
    *text = item->text;
    if (!strchr(item->text, '$'))
        return STATUS_OK;
    struct text result = {0};
    enum status status = STATUS_OK;
    char closer = '\0';
    for (const char *at = item->text; *at && status == STATUS_OK;) {
        if (at[0] == '$' && at[1] != '$') {
            status = insert_param(loader, item, closer ? INTO_TEXT : into, &at, &result);
        } else {
            closer = closer_after(closer, *at);
            text_append(&result, at, 1);
            at += *at == '$' ? 2 : 1;
        }
    }
    const char *copy =
        result.failed ? NULL : arena_copy_text(loader->arena, text_string(&result), result.length);
    text_free(&result);
    if (!copy)
        return fail_memory(loader->error);
    *text = copy;
    return status;
}
