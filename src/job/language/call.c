#include "job/language/call.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "job/language/selection.h"
#include "job/language/typing.h"

static struct value read_default(struct builder *builder, const char *text) {
    if (text[0] == '\'') {
        const char *string = arena_copy_text(builder->arena, text + 1, strcspn(text + 1, "'"));
        if (!string)
            fail_memory(builder->error);
        return value_from_string(string);
    }
    if (text[0] == 'N')
        return (struct value){.kind = VALUE_NONE};
    if (text[0] == 'T' || text[0] == 'F')
        return value_from_bool(text[0] == 'T');
    return value_from_integer(strtoll(text, NULL, 10));
}

// Gives the call its parameters' names and defaults; a required one is left VALUE_FAILED. Returns
// how many may be given by position.
static int read_signature(struct call *call) {
    struct builder *builder = call->builder;
    int positional = MAX_PARAMETERS;
    const char *text = call->operation->signature + strlen(call->operation->name);
    for (; *text != ')'; text += strcspn(text, ",)")) {
        text += strspn(text, "(, ");
        if (*text == '*') {
            positional = call->count;
            continue;
        }
        size_t length = strcspn(text, "=,)");
        struct argument *parameter = &call->arguments[call->count++];
        parameter->place = builder->place;
        parameter->name = arena_copy_text(builder->arena, text, length);
        if (!parameter->name)
            fail_memory(builder->error);
        if (text[length] == '=')
            parameter->value = read_default(builder, text + length + 1);
    }
    return positional < call->count ? positional : call->count;
}

static int find_parameter(const struct call *call, const char *name) {
    for (int i = 0; i < call->count; i++)
        if (call->arguments[i].name && strcmp(call->arguments[i].name, name) == 0)
            return i;
    return -1;
}

static enum status fail_keyword(const struct call *call, const struct argument *argument) {
    struct suggestion suggestion = {.wrong = argument->name};
    for (int i = 0; i < call->count; i++)
        suggestion_offer(&suggestion, call->arguments[i].name);
    return fail_at(call->builder->error, argument->place, "unknown argument '%s' of %s%s",
                   argument->name, call->operation->signature, suggestion_hint(&suggestion).text);
}

static enum status bind_arguments(struct call *call, const struct argument *written, size_t count) {
    struct error *error = call->builder->error;
    const char *signature = call->operation->signature;
    int positional = read_signature(call);
    TRY(error->status);
    bool given[MAX_PARAMETERS] = {false};
    for (size_t i = 0; i < count; i++) {
        const struct argument *argument = &written[i];
        if (!argument->name && i > 0 && written[i - 1].name)
            return fail_at(error, argument->place, "a positional argument follows a keyword");
        if (!argument->name && i >= (size_t)positional)
            return fail_at(error, argument->place, "too many positional arguments for %s",
                           signature);
        int index = argument->name ? find_parameter(call, argument->name) : (int)i;
        if (index < 0)
            return fail_keyword(call, argument);
        if (given[index])
            return fail_at(error, argument->place, "the argument '%s' is given twice",
                           call->arguments[index].name);
        given[index] = true;
        call->positional_count += !argument->name;
        call->arguments[index].value = argument->value;
        call->arguments[index].place = argument->place;
    }
    for (int i = 0; i < call->count; i++)
        if (call->arguments[i].value.kind == VALUE_FAILED)
            return fail_at(error, call->builder->place, "missing argument '%s' of %s",
                           call->arguments[i].name, signature);
    return STATUS_OK;
}

struct value call_operation(struct builder *builder, const struct operation *operation,
                            const struct argument *written, size_t count) {
    struct call call = {.builder = builder, .operation = operation};
    if (operation->form == FORM_FUNCTION)
        bind_arguments(&call, written, count);
    else
        for (size_t i = 0; i < count; i++)
            call.arguments[call.count++] = written[i];
    if (builder_failed(builder))
        return value_from_node(NULL);
    struct value result = selection_build_call(&call);
    return builder_failed(builder) ? value_from_node(NULL) : result;
}

struct label call_title(const struct call *call) {
    const char *quote = call->operation->form == FORM_FUNCTION ? "" : "'";
    return label_format("%s%s%s", quote, call->operation->name, quote);
}

static struct place argument_place(const struct call *call, const char *name) {
    int index = find_parameter(call, name);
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
    int index = find_parameter(call, name);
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
