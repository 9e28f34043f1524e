// This module writes HTML and XML in which users' text cannot become markup. Raw markup can only
// be a string literal. Whatever is formatted at run time is escaped as a whole, so that no single
// argument can be forgotten.
//
// A `struct markup` borrows the text that it appends to. When memory runs out, that text's `failed`
// is set.
#ifndef GPUBATCH_REPORT_HISTORY_MARKUP_H
#define GPUBATCH_REPORT_HISTORY_MARKUP_H

#include "base/text.h"

// It is a type of its own so that it cannot be passed to text_format, which escapes nothing.
struct markup {
    struct text *text;
};

// Appends raw markup. Anything but a string literal fails to compile.
#define MARKUP_LITERAL(markup, literal) text_append((markup)->text, "" literal, sizeof(literal) - 1)

// Appends what printf would print, escaped for an element's content or a quoted attribute. Line
// feeds and tabs stay, as character references. Other control characters show as on the terminal.
void markup_text(struct markup *markup, const char *format, ...) PRINTF_LIKE(2, 3);
// Appends ` name="value"` to a start tag that is still open. The value is as for markup_text.
void markup_attribute(struct markup *markup, const char *name, const char *format, ...)
    PRINTF_LIKE(3, 4);
// Appends `<name>content</name>`. The content is as for markup_text.
void markup_element(struct markup *markup, const char *name, const char *format, ...)
    PRINTF_LIKE(3, 4);
// Appends `<name class="css_class">content</name>`, likewise.
void markup_styled(struct markup *markup, const char *name, const char *css_class,
                   const char *format, ...) PRINTF_LIKE(4, 5);

#endif
