// Binds a call's arguments to the signature of its operation, as Python would, and makes the call.
#include <stdlib.h>
#include <string.h>

#include "job/language/call.h"
#include "job/language/selection.h"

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

// Gives the call the names and defaults of its parameters. A required one is left as VALUE_FAILED.
// Returns how many may be given by position.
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
        int index = argument->name ? call_find_parameter(call, argument->name) : (int)i;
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
