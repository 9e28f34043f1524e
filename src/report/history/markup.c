#include "report/history/markup.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/display/printable.h"

static void append_escaped(struct text *text, const char *raw) {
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

static void append_formatted(struct text *text, const char *format, va_list arguments) {
    char *raw = NULL;
    if (vasprintf(&raw, format, arguments) < 0) {
        text->failed = true;
        return;
    }
    append_escaped(text, raw);
    free(raw);
}

void markup_text(struct markup *markup, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    append_formatted(markup->text, format, arguments);
    va_end(arguments);
}

void markup_attribute(struct markup *markup, const char *name, const char *format, ...) {
    markup_text(markup, " %s=", name);
    MARKUP_LITERAL(markup, "\"");
    va_list arguments;
    va_start(arguments, format);
    append_formatted(markup->text, format, arguments);
    va_end(arguments);
    MARKUP_LITERAL(markup, "\"");
}

static void append_element(struct markup *markup, const char *name, const char *css_class,
                           const char *format, va_list arguments) {
    MARKUP_LITERAL(markup, "<");
    append_escaped(markup->text, name);
    if (css_class)
        markup_attribute(markup, "class", "%s", css_class);
    MARKUP_LITERAL(markup, ">");
    append_formatted(markup->text, format, arguments);
    MARKUP_LITERAL(markup, "</");
    append_escaped(markup->text, name);
    MARKUP_LITERAL(markup, ">");
}

void markup_element(struct markup *markup, const char *name, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    append_element(markup, name, NULL, format, arguments);
    va_end(arguments);
}

void markup_styled(struct markup *markup, const char *name, const char *css_class,
                   const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    append_element(markup, name, css_class, format, arguments);
    va_end(arguments);
}
