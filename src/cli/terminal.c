#include "cli/terminal.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "base/display/printable.h"
#include "report/status_line.h"

static atomic_bool lost_output;

struct part {
    const char *text;
    bool keeps_lines; // its line breaks are printed as they are, not as escapes
};

// Writes the parts with their control characters escaped, and returns false if that fails. It
// allocates nothing, since the text may say that memory ran out. Standard error has no buffer of
// its own; the one here keeps a message whole where several processes share a log.
static bool write_printable(FILE *stream, const struct part parts[], size_t count) {
    char buffer[4096];
    size_t used = 0;
    bool written = true;
    status_line_hold();
    for (size_t i = 0; i < count; i++) {
        for (const char *raw = parts[i].text; *raw;) {
            struct printable shown = printable_next(&raw, parts[i].keeps_lines);
            if (used + sizeof shown.text > sizeof buffer) {
                written &= fwrite(buffer, 1, used, stream) == used;
                used = 0;
            }
            used = (size_t)(stpcpy(buffer + used, shown.text) - buffer);
        }
    }
    written &= fwrite(buffer, 1, used, stream) == used && fflush(stream) == 0;
    status_line_release();
    return written;
}

static void print_line(const char *prefix, const char *line) {
    const struct part parts[] = {{prefix, false}, {line, false}, {"\n", true}};
    write_printable(stderr, parts, COUNT_OF(parts));
}

enum status terminal_print_failure_at(const struct error *error, const char *point) {
    const struct part parts[] = {{error->located ? "" : "gpubatch: ", false},
                                 {error->message, true},
                                 {*point ? " (at " : "", false},
                                 {point, false},
                                 {*point ? ")\n" : "\n", true}};
    if (error->status != STATUS_OK)
        write_printable(stderr, parts, COUNT_OF(parts));
    return error->status;
}

enum status terminal_print_failure(const struct error *error) {
    return terminal_print_failure_at(error, "");
}

void terminal_format_notice(const char *format, ...) {
    char notice[8192];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(notice, sizeof notice, format, arguments);
    va_end(arguments);
    print_line("gpubatch: ", notice);
}

void terminal_print_notice(const char *notice) {
    print_line("gpubatch: ", notice);
}

void terminal_print_warning(const char *warning) {
    print_line("", warning);
}

enum status terminal_print_text(struct text *text, struct error *error) {
    const struct part whole = {text_string(text), true};
    enum status status = STATUS_OK;
    if (text->failed)
        status = fail_memory(error);
    else if (!write_printable(stdout, &whole, 1))
        status = fail_system(error, STATUS_FAILED, "cannot write to standard output");
    if (status != STATUS_OK)
        atomic_store(&lost_output, true);
    text_free(text);
    return status;
}

bool terminal_has_lost_output(void) {
    return atomic_load(&lost_output);
}

enum status terminal_print_json(struct json root, struct error *error) {
    struct text text = {0};
    text.failed = json_finish(root, false, &text, error) != STATUS_OK;
    return terminal_print_text(&text, error);
}
