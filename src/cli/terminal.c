#include "cli/terminal.h"

#include <stdarg.h>
#include <stdio.h>

enum status print_failure(const struct error *error) {
    if (error->status != STATUS_OK)
        fprintf(stderr, "%s%s\n", error->located ? "" : "gpubatch: ", error->message);
    return error->status;
}

void print_notice(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("gpubatch: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
}

enum status print_text(struct text *text, struct error *error) {
    enum status status = STATUS_OK;
    if (text->failed)
        status = fail_memory(error);
    else if (fputs(text_string(text), stdout) == EOF || fflush(stdout) != 0)
        status = fail_system(error, STATUS_FAILED, "cannot write to standard output");
    text_free(text);
    return status;
}

enum status print_json(struct json root, struct error *error) {
    struct text text = {0};
    text.failed = json_finish(root, false, &text, error) != STATUS_OK;
    return print_text(&text, error);
}
