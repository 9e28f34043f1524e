// This module makes text from jobs, paths and data files safe to show, since a terminal would obey
// its control characters.
#ifndef GPUBATCH_BASE_DISPLAY_PRINTABLE_H
#define GPUBATCH_BASE_DISPLAY_PRINTABLE_H

#include "base/text.h"

// Appends `raw` as one line of UTF-8. Control characters, and those that reorder text, become
// escapes that JSON and YAML share (\n, \u001b); a byte that is not UTF-8 becomes \xff.
void text_append_printable(struct text *text, const char *raw);
// Does the same for a message of several lines: line feeds and tabs stay.
void text_append_printable_lines(struct text *text, const char *raw);

// Takes one character from `*raw`, which must not be at its end, and returns what the functions
// above would append. It serves callers that cannot allocate, or that must count columns.
struct printable {
    char text[sizeof "\\u001b"];
};
struct printable printable_next(const char **raw, bool keep_lines);

// Returns the bytes of the well-formed UTF-8 character at `text`, or 0 if there is none.
size_t printable_character_bytes(const char *text);

#endif
