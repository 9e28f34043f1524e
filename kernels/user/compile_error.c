#include "kernels/user/compile_error.h"

#include <stdlib.h>

#include "kernels/user/source.h"

static const char *next_line(const char *line) {
    line += strcspn(line, "\n");
    return line + (*line == '\n');
}

// Returns the column of the error on this line of the log. NVRTC gives none, but it quotes the
// source with an indent of two and puts a caret under the place.
static long column_of_caret(const char *line) {
    const char *third = next_line(next_line(line));
    long indent = (long)strspn(third, " \t");
    return third[indent] == '^' && indent >= 2 ? indent - 1 : 1;
}

// Appends a line of a log, with NVRTC's places as "file:line:column: ".
static void append_line(struct text *text, const char *line, const struct user_file *main_file) {
    static const char at_end[] = "At end of source";
    const char *end = next_line(line), *rest = line;
    const char *closing = memmem(line, (size_t)(end - line), "): ", 3);
    const char *opening = closing ? memrchr(line, '(', (size_t)(closing - line)) : NULL;
    char *after = NULL;
    long number = opening && *line != ' ' ? strtol(opening + 1, &after, 10) : 0;
    if (number > 0 && after == closing) {
        text_format(text, "%.*s:%ld:%ld", (int)(opening - line), line, number,
                    column_of_caret(line));
        rest = closing + 1;
    } else if (strncmp(line, at_end, strlen(at_end)) == 0) {
        text_format(text, "%s:%d:1", main_file->path, main_file->last_line);
        rest = line + strlen(at_end);
    }
    text_append(text, rest, (size_t)(end - rest));
}

// Returns the first line of a log that reads "file:line:column: ... error...", or NULL.
static const char *first_located_error(const char *log) {
    for (const char *line = log; *line; line = next_line(line)) {
        size_t length = strcspn(line, "\n");
        const char *cause = memmem(line, length, ": ", 2);
        const char *number = cause ? memrchr(line, ':', (size_t)(cause - line)) : NULL;
        if (!number || *line == ' ' || number + 1 + strspn(number + 1, "0123456789") != cause)
            continue;
        if (memmem(cause, strcspn(cause + 2, ":\n") + 2, " error", 6))
            return line;
    }
    return NULL;
}

enum status user_report_text_error(const struct user_function *function, enum user_side side,
                                   const char *log, struct error *error) {
    const struct user_kernel *kernel = function->kernel;
    struct text text = {0};
    for (const char *line = log; *line; line = next_line(line))
        append_line(&text, line, &kernel->sources[side].files[0]);
    while (text.length > 0 && text.data[text.length - 1] == '\n')
        text.data[--text.length] = '\0';
    const char *first = first_located_error(text_string(&text));
    if (text.failed) {
        fail_memory(error);
    } else if (first) {
        fail(error, STATUS_INVALID, "%s", first);
        error->located = true;
    } else {
        fail_at(error, kernel->place, "%s does not compile:\n%s",
                kernel->sources[side].files[0].path, text_string(&text));
    }
    text_free(&text);
    return error->status;
}

enum status user_report_call_error(const struct user_function *function, enum user_side side,
                                   const char *log, struct error *error) {
    const char *name = function->kernel->name;
    const char *path = function->kernel->sources[side].files[0].path;
    bool has_numbers = false;
    for (int i = 0; i < function->argument_count; i++)
        has_numbers |= !function->parameters[i].array;
    struct text wanted = {0};
    user_write_declaration(function, side, &wanted);
    if (wanted.failed)
        fail_memory(error);
    else if (strstr(log, USER_CHECK_NAME))
        fail_at(error, function->place, "%s has no function '%s'; this call needs\n  %s", path,
                name, wanted.data);
    else if (strstr(log, USER_CHECK_SIGNATURE))
        fail_at(error, function->place,
                "'%s' in %s does not take these arguments; this call needs\n  %s%s", name, path,
                wanted.data,
                has_numbers ? "\nAn integer goes as long long, and 2.0 or float(n) as double."
                            : "");
    else if (strstr(log, USER_CHECK_LINKAGE))
        fail_at(error, function->place, "'%s' in %s must be declared as\n  %s", name, path,
                wanted.data);
    else
        user_report_text_error(function, side, log, error);
    text_free(&wanted);
    return error->status;
}
