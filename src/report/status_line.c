#include "report/status_line.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/shape.h"

#define DEFAULT_COLUMNS 80

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool shown;

int status_line_columns(void) {
    const char *kind = getenv("TERM");
    if (!isatty(STDERR_FILENO) || (kind && strcmp(kind, "dumb") == 0))
        return 0;
    struct winsize size;
    bool known = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
    // Some terminals start a new line once the last column is written.
    return (int)min_int64((known ? size.ws_col : DEFAULT_COLUMNS) - 1, STATUS_LINE_MAX_COLUMNS);
}

bool status_line_has_colour(void) {
    const char *no_color = getenv("NO_COLOR");
    return !no_color || !*no_color;
}

// Redraws the line. It erases with spaces, which works on any terminal and leaves no escape
// sequence at all under NO_COLOR.
static void replace(const char *text) {
    fprintf(stderr, "\r%*s\r%s", status_line_columns(), "", text);
    shown = *text;
}

void status_line_show(const char *text) {
    pthread_mutex_lock(&lock);
    replace(text);
    pthread_mutex_unlock(&lock);
}

void status_line_hold(void) {
    pthread_mutex_lock(&lock);
    if (shown)
        replace("");
}

void status_line_release(void) {
    pthread_mutex_unlock(&lock);
}
