#include "base/notices.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static bool has_line(const char *lines, const char *line) {
    size_t length = strlen(line);
    for (const char *at = lines; (at = strstr(at, line)) && *at; at++)
        if ((at == lines || at[-1] == '\n') && at[length] == '\n')
            return true;
    return false;
}

void notices_add(const struct notices *notices, const char *format, ...) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    char notice[sizeof((struct error *)0)->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(notice, sizeof notice, format, arguments);
    va_end(arguments);
    pthread_mutex_lock(&lock);
    bool is_new = !has_line(text_string(notices->lines), notice);
    if (is_new)
        text_format(notices->lines, "%s\n", notice);
    pthread_mutex_unlock(&lock);
    if (is_new && notices->show)
        notices->show(notice);
}
