// Single values of a job file: text with params inserted, paths, types, numbers and shapes.
#include <ctype.h>
#include <string.h>

#include "base/path.h"
#include "job/language/typing.h"
#include "job/schema/loader.h"

enum insertion {
    INTO_TEXT,
    INTO_EXPRESSION, // but not into one of its strings or comments
};

static struct place place_in_text(const struct item *item, const char *at) {
    struct place place = item->place;
    place.column += item->quoted + (int)(at - item->text);
    return place;
}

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
    return fail_at(loader->error, place_in_text(item, dollar), "unknown param '%s'%s", wrong.text,
                   hint.text);
}

// With dt = "1/252", `1/$dt` is 252. Names, slices and other fragments go in as they are.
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

// The character that ends the string or comment which is open after `next`, or 0 if none is.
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
                                enum insertion into, const char **at, struct text *result) {
    const char *dollar = *at;
    bool braced = dollar[1] == '{';
    const char *name = dollar + 1 + braced;
    size_t length = 0, position = 0;
    while (isalnum((unsigned char)name[length]) || name[length] == '_')
        length++;
    size_t stem = braced && strncmp(name + length, ".stem", 5) == 0 ? 5 : 0;
    if (length == 0 || (braced && name[length + stem] != '}'))
        return fail_at(loader->error, place_in_text(item, dollar),
                       "'$' must start $name or ${name}%s; write $$ for a dollar",
                       braced && name[length] == '.' ? " or ${name.stem}" : "");
    if (!hash_table_get(&loader->names, name, length, &position) ||
        loader->definitions[position].kind != DEFINITION_PARAM)
        return fail_unknown_param(loader, item, dollar, name, length);
    *at = name + length + stem + braced;
    const struct definition *param = &loader->definitions[position];
    if (!param->item)
        return fail_at(loader->error, place_in_text(item, dollar),
                       "'%s' is swept, so an axis cannot use it", param->name);
    // In an expression a number goes in by name: as digits, `$a ** 2` would be -9 for a = -3. The
    // padding keeps the columns of messages right.
    if (into == INTO_EXPRESSION && param->item->kind == ITEM_NUMBER && !stem) {
        text_format(result, "%-*s", (int)(*at - dollar), param->name);
        return STATUS_OK;
    }
    loader->inserted_bytes += strlen(param->item->text);
    if (loader->inserted_bytes > MAX_DOCUMENT_BYTES)
        return fail_at(loader->error, place_in_text(item, dollar),
                       "with its params inserted the job passes the limit of 1 MiB");
    if (stem)
        return insert_stem(loader, param, place_in_text(item, dollar), result);
    if (into == INTO_EXPRESSION)
        return insert_operand(loader, param->item, result);
    text_format(result, "%s", param->item->text);
    return STATUS_OK;
}

static enum status insert_params(struct job_loader *loader, const struct item *item,
                                 enum insertion into, const char **text) {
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

enum status field_text(struct job_loader *loader, const struct item *item, const char *key,
                       const char **text) {
    *text = "";
    if (item->kind != ITEM_TEXT && item->kind != ITEM_NUMBER)
        return item_fail_kind(item, key, "text", loader->error);
    return insert_params(loader, item, INTO_TEXT, text);
}

enum status field_relative_path(struct job_loader *loader, const struct item *item,
                                const char **path) {
    TRY(field_text(loader, item, "a path", path));
    if (!**path)
        return fail_at(loader->error, item->place, "the path is empty");
    if (strncmp(*path, "~/", 2) == 0)
        return fail_at(loader->error, item->place,
                       "'~' is not expanded in %s: write the whole path", *path);
    return STATUS_OK;
}

enum status field_path(struct job_loader *loader, const struct item *item, const char **path) {
    TRY(field_relative_path(loader, item, path));
    const char *joined = path_join(loader->arena, loader->folder, *path);
    if (!joined)
        return fail_memory(loader->error);
    *path = joined;
    return STATUS_OK;
}

enum status field_dtype(struct job_loader *loader, const struct item *item, enum dtype *dtype) {
    const char *name = NULL;
    TRY(field_text(loader, item, "dtype", &name));
    struct suggestion suggestion = {.wrong = name};
    for (*dtype = DTYPE_BOOL; *dtype < DTYPE_COUNT; ++*dtype) {
        if (strcmp(dtypes[*dtype].name, name) == 0)
            return STATUS_OK;
        suggestion_offer(&suggestion, dtypes[*dtype].name);
    }
    return fail_at(loader->error, item->place, "unknown dtype '%s'%s", name,
                   suggestion.best ? typing_hint(&suggestion).text
                                   : "; the types are bool, int8 to int64, uint8 to uint64, "
                                     "float32, float64, complex64 and complex128");
}

enum status field_expression(struct job_loader *loader, const struct item *item, const char *key,
                             struct expression *expression) {
    if (item->kind == ITEM_NULL)
        return fail_at(loader->error, item->place, "%s is empty", key);
    if (!item->text)
        return fail_at(loader->error, item->place,
                       "%s is read as %s by YAML; if it is an expression, quote it", key,
                       item_describe(item).text);
    const char *text = NULL;
    TRY(insert_params(loader, item, INTO_EXPRESSION, &text));
    return expression_parse(loader->arena, text, place_in_text(item, item->text), expression,
                            loader->error);
}

static enum status evaluate(struct job_loader *loader, const struct item *item, const char *key,
                            struct value *value) {
    // YAML has rounded an integer past 64 bits to a float; the expression language keeps it exact.
    bool rounded = item->dtype == DTYPE_FLOAT64 && !strpbrk(item->text, ".eE");
    if (item->kind == ITEM_NUMBER && !rounded) {
        *value = value_from_element(item->dtype, item->value, false);
        return STATUS_OK;
    }
    struct expression expression = {0};
    TRY(field_expression(loader, item, key, &expression));
    struct scope scope = definition_scope_of_params(loader);
    return expression_evaluate(&expression, &loader->builder, &scope, value);
}

enum status field_number(struct job_loader *loader, const struct item *item, const char *key,
                         struct value *number) {
    *number = (struct value){0};
    if (item->kind != ITEM_NUMBER && item->kind != ITEM_TEXT)
        return item_fail_kind(item, key, "a number", loader->error);
    TRY(evaluate(loader, item, key, number));
    if (value_is_weak(*number))
        return STATUS_OK;
    return fail_at(loader->error, item->place, "%s must be a number, not %s", key,
                   value_describe(*number).text);
}

static enum status make_integer(struct job_loader *loader, struct place place, const char *key,
                                struct value *number) {
    wide_integer integer = 0;
    if (number->kind == VALUE_BOOL || !number_as_integer(*number, &integer))
        return fail_at(loader->error, place, "%s must be an integer, not %s", key,
                       value_describe(*number).text);
    number->kind = VALUE_INTEGER;
    number->integer = integer;
    return STATUS_OK;
}

enum status field_integer(struct job_loader *loader, const struct item *item, const char *key,
                          struct value *integer) {
    TRY(field_number(loader, item, key, integer));
    return make_integer(loader, item->place, key, integer);
}

enum status field_flag(struct job_loader *loader, const struct item *item, const char *key,
                       bool *flag) {
    struct value value = {0};
    // `yes` and `on` are text, and "unknown name" would not explain that.
    bool unknown_word = item->kind == ITEM_TEXT && expression_is_name(item->text) &&
                        !definition_find(loader, item->text);
    if (!unknown_word && (item->kind == ITEM_NUMBER || item->kind == ITEM_TEXT))
        TRY(evaluate(loader, item, key, &value));
    if (value.kind != VALUE_BOOL)
        return item_fail_kind(item, key, "true or false", loader->error);
    *flag = value.integer != 0;
    return STATUS_OK;
}

// With an `open_axis`, which starts at -1, one length may be -1. It is noted there and counts as 1.
static enum status add_axis(struct job_loader *loader, struct place place, struct value length,
                            int *open_axis, struct shape *shape) {
    if (shape->rank == MAX_DIMENSIONS)
        return fail_at(loader->error, place, "the shape passes the limit of %d dimensions",
                       MAX_DIMENSIONS);
    TRY(make_integer(loader, place, "a length in a shape", &length));
    if (open_axis && length.integer == -1) {
        if (*open_axis >= 0)
            return fail_at(loader->error, place, "only one length in a shape may be -1");
        *open_axis = shape->rank;
        length.integer = 1;
    }
    if (length.integer < 0)
        return fail_at(loader->error, place, "a length in a shape cannot be negative");
    shape->lengths[shape->rank++] =
        length.integer > MAX_ELEMENTS ? MAX_ELEMENTS + 1 : (int64_t)length.integer;
    if (!shape_within_limits(shape))
        return fail_at(loader->error, place, "the shape passes the limit of 2^48 elements");
    return STATUS_OK;
}

static enum status read_shape(struct job_loader *loader, const struct item *item, int *open_axis,
                              struct shape *shape) {
    *shape = (struct shape){0};
    struct value value = {0};
    if (item->kind == ITEM_LIST) {
        for (size_t i = 0; i < item->count; i++) {
            TRY(field_number(loader, item->items[i], "a length in a shape", &value));
            TRY(add_axis(loader, item->items[i]->place, value, open_axis, shape));
        }
        return STATUS_OK;
    }
    if (item->kind != ITEM_NUMBER && item->kind != ITEM_TEXT)
        return item_fail_kind(item, "shape", "a list of lengths", loader->error);
    TRY(evaluate(loader, item, "shape", &value));
    if (value.kind != VALUE_TUPLE)
        return add_axis(loader, item->place, value, open_axis, shape);
    for (size_t i = 0; i < value.count; i++)
        TRY(add_axis(loader, item->place, value.items[i], open_axis, shape));
    return STATUS_OK;
}

enum status field_shape(struct job_loader *loader, const struct item *item, struct shape *shape) {
    return read_shape(loader, item, NULL, shape);
}

enum status field_open_shape(struct job_loader *loader, const struct item *item,
                             struct shape *shape) {
    int open_axis = -1;
    TRY(read_shape(loader, item, &open_axis, shape));
    if (open_axis >= 0)
        shape->lengths[open_axis] = -1;
    return STATUS_OK;
}
