#include "report/history/escape.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/printable.h"

static void append_markup(struct text *text, const char *raw) {
    while (*raw) {
        struct printable shown = printable_next(&raw, true);
        // XML forbids U+FFFE and U+FFFF even as references.
        if (strcmp(shown.text, "\xef\xbf\xbe") == 0 || strcmp(shown.text, "\xef\xbf\xbf") == 0)
            text_format(text, "\\ufff%c", shown.text[2] == '\xbe' ? 'e' : 'f');
        else if (strchr("<>&\"'\n\t", shown.text[0]))
            text_format(text, "&#%d;", shown.text[0]);
        else
            text_append(text, shown.text, strlen(shown.text));
    }
}

static void format_escaped(struct text *text, void (*append)(struct text *, const char *),
                           const char *format, va_list arguments) {
    for (;;) {
        const char *start = strchrnul(format, '%');
        text_append(text, format, (size_t)(start - format));
        if (!*start)
            return;
        const char *last = start + 1 + strcspn(start + 1, "sdufg%");
        char conversion[16];
        snprintf(conversion, sizeof conversion, "%.*s", (int)(last + 1 - start), start);
        if (*last == 's')
            append(text, va_arg(arguments, const char *));
        else if (*last == 'd')
            text_format(text, "%d", va_arg(arguments, int));
        else if (*last == 'u')
            text_format(text, "%zu", va_arg(arguments, size_t));
        else if (*last == '%')
            text_append(text, "%", 1);
        else
            text_format(text, conversion, va_arg(arguments, double));
        format = last + 1;
    }
}

void plain(struct text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    format_escaped(text, text_append_printable, format, arguments);
    va_end(arguments);
}

void markup(struct text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    format_escaped(text, append_markup, format, arguments);
    va_end(arguments);
}
