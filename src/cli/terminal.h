// The commands print through these functions: results to standard output, and errors and notices to
// standard error. Any thread may call them. They take the progress bar away first, and show control
// characters as escapes (base/display/printable.h). Only errors and results may have several lines.
#ifndef GPUBATCH_CLI_TERMINAL_H
#define GPUBATCH_CLI_TERMINAL_H

#include "base/text.h"
#include "report/json.h"

// Prints the error if it is set, and returns its status.
enum status terminal_print_failure(const struct error *error);
// The same, but it names `point`, a sweep's point, after the message, unless that is "".
enum status terminal_print_failure_at(const struct error *error, const char *point);
// Both print a notice after the program's name.
void terminal_print_notice(const char *notice);
void terminal_format_notice(const char *format, ...) PRINTF_LIKE(1, 2);
// Prints a job's warning as it is, since it starts with its own place.
void terminal_print_warning(const char *warning);

// Both print a result and free it. JSON is printed on one line.
enum status terminal_print_text(struct text *text, struct error *error);
enum status terminal_print_json(struct json root, struct error *error);
// Returns whether either has ever failed.
bool terminal_has_lost_output(void);

#endif
