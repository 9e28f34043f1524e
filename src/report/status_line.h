// This module owns the last line of the terminal on standard error, and redraws it in place. All
// other output must go between status_line_hold and status_line_release, so that it mixes neither
// with that line nor with another thread's output.
#ifndef GPUBATCH_REPORT_STATUS_LINE_H
#define GPUBATCH_REPORT_STATUS_LINE_H

#include <stdbool.h>

#define STATUS_LINE_MAX_COLUMNS 100

// Returns how many columns the line may fill, or 0 if standard error is not a terminal that can
// redraw it.
int status_line_columns(void);
bool status_line_has_colour(void);

void status_line_show(const char *text);
// Takes the terminal's lock, and erases the line until it is next shown.
void status_line_hold(void);
void status_line_release(void);

#endif
