#include "job/language/call.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "job/language/selection.h"
#include "job/language/typing.h"

int call_find_parameter(const struct call *call, const char *name) {
    for (int i = 0; i < call->count; i++)
        if (call->arguments[i].name && strcmp(call->arguments[i].name, name) == 0)
            return i;
    return -1;
}

struct label call_title(const struct call *call) {
    const char *quote = call->operation->form == FORM_FUNCTION ? "" : "'";
    return label_format("%s%s%s", quote, call->operation->name, quote);
}

static struct place argument_place(const struct call *call, const char *name) {
    int index = call_find_parameter(call, name);
    return index < 0 ? call->builder->place : call->arguments[index].place;
}

struct value call_fail(struct call *call, const char *name, const char *format, ...) {
    char cause[sizeof call->builder->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    fail_at(call->builder->error, argument_place(call, name), "%s: %s", call_title(call).text,
            cause);
    return value_from_node(NULL);
}

struct value call_value(const struct call *call, const char *name) {
    int index = call_find_parameter(call, name);
    return index < 0 ? (struct value){.kind = VALUE_NONE} : call->arguments[index].value;
}

bool call_has(const struct call *call, const char *name) {
    return call_value(call, name).kind != VALUE_NONE;
}

static const struct node *convert_argument(struct builder *builder,
                                           const struct argument *argument) {
    struct place own_place = builder->place;
    builder->place = argument->place;
    const struct node *node = value_to_node(builder, argument->value);
    builder->place = own_place;
    return node;
}

struct value call_operand(struct call *call, int index) {
    const struct argument *argument = &call->arguments[index];
    if (value_is_weak(argument->value))
        return argument->value;
    return value_from_node(convert_argument(call->builder, argument));
}

const struct node *call_array(struct call *call, const char *name) {
    struct argument argument = {name, call_value(call, name), argument_place(call, name)};
    return convert_argument(call->builder, &argument);
}

static int64_t convert_integer(struct call *call, const char *name, struct value value) {
    struct builder *builder = call->builder;
    struct place own_place = builder->place;
    builder->place = argument_place(call, name);
    int64_t integer = 0;
    value_to_int64(builder, value, label_format("%s: %s", call_title(call).text, name).text,
                   &integer);
    builder->place = own_place;
    return integer;
}

struct value call_array_or_selection(struct call *call, const char *name) {
    struct value value = call_value(call, name);
    return value.kind == VALUE_SELECTION ? value : value_from_node(call_array(call, name));
}

const struct node *call_selected(struct call *call, const char *name, const struct node **mask) {
    struct value value = call_array_or_selection(call, name);
    *mask = NULL;
    if (value.kind != VALUE_SELECTION)
        return value.node;
    struct shape shape = selection_shape(value);
    *mask = graph_reshape(call->builder, selection_spread(call->builder, value), &shape);
    return graph_reshape(call->builder, value.node, &shape);
}

int64_t call_integer(struct call *call, const char *name) {
    return convert_integer(call, name, call_value(call, name));
}

bool call_boolean(struct call *call, const char *name) {
    struct value value = value_weakened(call_value(call, name));
    if (value.kind == VALUE_BOOL || value.kind == VALUE_INTEGER)
        return value.integer != 0;
    call_fail(call, name, "%s must be True or False, not %s", name, value_describe(value).text);
    return false;
}

int call_choice(struct call *call, const char *name, const char *const choices[], int count) {
    struct value value = call_value(call, name);
    struct suggestion suggestion = {.wrong = value.kind == VALUE_STRING ? value.string : ""};
    struct label list = {""};
    for (int i = 0; i < count; i++) {
        if (strcmp(suggestion.wrong, choices[i]) == 0)
            return i;
        suggestion_offer(&suggestion, choices[i]);
        list = label_format("%s%s'%s'", list.text, i ? ", " : "", choices[i]);
    }
    call_fail(call, name, "%s must be one of %s, not %s%s", name, list.text,
              value_describe(value).text, suggestion_hint(&suggestion).text);
    return 0;
}

enum dtype call_dtype(struct call *call, const char *name, enum dtype otherwise) {
    struct value value = call_value(call, name);
    if (value.kind == VALUE_NONE)
        return otherwise;
    struct suggestion suggestion = {.wrong = value.kind == VALUE_STRING ? value.string : ""};
    for (enum dtype dtype = 0; dtype < DTYPE_COUNT; dtype++) {
        if (value.kind == VALUE_DTYPE ? value.dtype == dtype
                                      : strcmp(suggestion.wrong, dtypes[dtype].name) == 0)
            return dtype == DTYPE_FLOAT16 || dtype == DTYPE_BFLOAT16 ? DTYPE_FLOAT32 : dtype;
        suggestion_offer(&suggestion, dtypes[dtype].name);
    }
    call_fail(call, name, "%s must be a type such as float32, not %s%s", name,
              value_describe(value).text, typing_hint(&suggestion).text);
    return otherwise;
}

struct integers call_integers(struct call *call, const char *name) {
    struct value value = call_value(call, name);
    struct value tuple = value.kind == VALUE_TUPLE ? value : value_from_items(&value, 1);
    struct integers integers = {0};
    if (tuple.count > MAX_DIMENSIONS)
        call_fail(call, name, "%s is past the limit of %d dimensions", name, MAX_DIMENSIONS);
    else
        for (size_t i = 0; i < tuple.count; i++)
            integers.items[integers.count++] = convert_integer(call, name, tuple.items[i]);
    return integers;
}

static int normalise_axis(struct call *call, const char *name, int64_t axis,
                          const struct shape *shape) {
    if (axis >= -shape->rank && axis < shape->rank)
        return (int)(axis < 0 ? axis + shape->rank : axis);
    call_fail(call, name, "axis %" PRId64 " is out of range for the shape %s", axis,
              shape_format(shape).text);
    return 0;
}

int call_axis(struct call *call, const char *name, const struct shape *shape) {
    return normalise_axis(call, name, call_integer(call, name), shape);
}

struct integers call_axes(struct call *call, const char *name, const struct shape *shape,
                          bool may_repeat) {
    if (!call_has(call, name)) {
        struct integers all = {.count = shape->rank};
        for (int axis = 0; axis < shape->rank; axis++)
            all.items[axis] = axis;
        return all;
    }
    struct integers axes = call_integers(call, name);
    bool seen[MAX_DIMENSIONS] = {false};
    for (int i = 0; i < axes.count; i++) {
        int axis = normalise_axis(call, name, axes.items[i], shape);
        if (seen[axis] && !may_repeat)
            call_fail(call, name, "axis %d is given twice", axis);
        seen[axis] = true;
        axes.items[i] = axis;
    }
    return axes;
}
