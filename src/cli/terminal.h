// What the commands print. Results go to standard output; errors and notices to standard error.
// Any thread may call these. They take the progress bar away first, and show control characters
// as escapes (base/printable.h). Only errors and results may have several lines.
#ifndef GPUBATCH_CLI_TERMINAL_H
#define GPUBATCH_CLI_TERMINAL_H

#include "base/text.h"
#include "report/json.h"

// Prints an error that is set, and returns its status.
enum status terminal_print_failure(const struct error *error);
enum status terminal_print_failure_at(const struct error *error,
                                      const char *point); // of a sweep, or ""
void terminal_format_notice(const char *format, ...) PRINTF_LIKE(1, 2);
void terminal_print_notice(const char *notice);
void terminal_print_warning(const char *warning); // of a job; it starts with its place

// Both free what they are given.
enum status terminal_print_text(struct text *text, struct error *error);
enum status terminal_print_json(struct json root, struct error *error); // on one line

#endif
