// The last line of a terminal on standard error, which is redrawn in place. All other output goes
// between `hold` and `release`, so that it neither mixes with the line nor with another thread's.
#ifndef GPUBATCH_REPORT_STATUS_LINE_H
#define GPUBATCH_REPORT_STATUS_LINE_H

#include <stdbool.h>

#define STATUS_LINE_MAX_COLUMNS 100

// How many it may fill; 0 if standard error is no terminal, or one that cannot redraw.
int status_line_columns(void);
bool status_line_has_colour(void);

void status_line_show(const char *text);
// Also erases the line, until it is next shown.
void status_line_hold(void);
void status_line_release(void);

#endif
