// Reads single values of a job file: text, paths, types, expressions, numbers and shapes.
#include <string.h>

#include "base/path.h"
#include "job/language/typing.h"
#include "job/schema/interpolation.h"
#include "job/schema/loader.h"

enum status field_text(struct job_loader *loader, const struct item *item, const char *key,
                       const char **text) {
    *text = "";
    if (item->kind != ITEM_TEXT && item->kind != ITEM_NUMBER)
        return item_fail_kind(item, key, "text", loader->error);
    return interpolation_expand(loader, item, INTO_TEXT, text);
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
    TRY(interpolation_expand(loader, item, INTO_EXPRESSION, &text));
    return expression_parse(loader->arena, text, item_place_at(item, item->text), expression,
                            loader->error);
}

// A YAML number or boolean needs no parsing, and may have a spelling that Python lacks.
enum status field_parse_step(struct job_loader *loader, const struct item *item,
                             const char *subject, struct expression *expression) {
    *expression = (struct expression){0};
    return item->kind == ITEM_NUMBER ? STATUS_OK
                                     : field_expression(loader, item, subject, expression);
}

enum status field_evaluate_step(struct job_loader *loader, const struct item *item,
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

static enum status evaluate(struct job_loader *loader, const struct item *item, const char *key,
                            struct value *value) {
    // YAML rounds an integer past 64 bits to a float. Read as an expression, it stays exact.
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

// Adds a length to the shape. If `open_axis` is not NULL, one length may be -1: it counts as 1, and
// its axis is noted in `*open_axis`, which starts at -1.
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
