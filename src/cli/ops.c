// `gpubatch ops` prints the reference of the operations.
#include <string.h>

#include "cli/commands.h"
#include "cli/terminal.h"
#include "job/ops/operations.h"

// Whether `name` is that of the operation or of its group.
static bool is_named(const struct operation *operation, const char *name) {
    return strcmp(operation->name, name) == 0 || strcasecmp(operation->group->heading, name) == 0;
}

static bool is_wanted(const struct operation *operation, const struct options *options) {
    for (size_t i = 0; i < options->operand_count; i++)
        if (is_named(operation, options->operands[i]))
            return true;
    return options->operand_count == 0;
}

static enum status check_name(const char *name, struct error *error) {
    struct suggestion nearest = {.wrong = name};
    for (size_t i = 0; i < operation_count; i++) {
        if (is_named(&operation_table[i], name))
            return STATUS_OK;
        suggestion_offer(&nearest, operation_table[i].name);
    }
    return fail(error, STATUS_INVALID, "there is no operation '%s'%s", name,
                suggestion_hint(&nearest).text);
}

static enum status print_as_json(const struct options *options, struct error *error) {
    bool failed = false;
    struct json root = json_start(&failed), list = json_add_list(root, "operations");
    for (size_t i = 0; i < operation_count; i++) {
        if (!is_wanted(&operation_table[i], options))
            continue;
        struct json item = json_add_object(list, NULL);
        json_add_text(item, "name", operation_table[i].name);
        json_add_text(item, "group", operation_table[i].group->heading);
        json_add_text(item, "signature", operation_table[i].signature);
        json_add_text(item, "help", operation_table[i].help);
    }
    return terminal_print_json(root, error);
}

static enum status print_as_text(const struct options *options, struct error *error) {
    enum {
        COLUMN = 24
    };
    struct text text = {0};
    const char *group = "";
    for (size_t i = 0; i < operation_count; i++) {
        const struct operation *operation = &operation_table[i];
        if (!is_wanted(operation, options))
            continue;
        if (strcmp(group, operation->group->heading) != 0)
            text_format(&text, "%s%s\n", group[0] ? "\n" : "", operation->group->heading);
        group = operation->group->heading;
        if (strlen(operation->signature) < COLUMN)
            text_format(&text, "  %-*s%s\n", COLUMN, operation->signature, operation->help);
        else
            text_format(&text, "  %s\n  %*s%s\n", operation->signature, COLUMN, "",
                        operation->help);
    }
    return terminal_print_text(&text, error);
}

enum status command_ops(const struct options *options) {
    struct error error = {0};
    for (size_t i = 0; i < options->operand_count; i++)
        check_name(options->operands[i], &error);
    if (error.status == STATUS_OK)
        (options->json ? print_as_json : print_as_text)(options, &error);
    return terminal_print_failure(&error);
}
