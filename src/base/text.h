// A text is a string that grows as it is appended to. It lives on the heap, and its owner calls
// text_free. A few other helpers for strings are here too.
#ifndef GPUBATCH_BASE_TEXT_H
#define GPUBATCH_BASE_TEXT_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

// A zeroed text is empty. After a failed allocation appends do nothing, so check `failed` once, at
// the end.
struct text {
    char *data;
    size_t length, capacity;
    bool failed;
};

void text_append(struct text *text, const char *data, size_t length);
void text_format(struct text *text, const char *format, ...) PRINTF_LIKE(2, 3);
// Returns the content, which is "" and not NULL for an empty text.
const char *text_string(const struct text *text);
void text_free(struct text *text);

static inline bool is_digit(char character) {
    return (unsigned char)(character - '0') < 10;
}

// Returns whether a byte of UTF-8 is any but the first of its character.
static inline bool text_continues_character(char byte) {
    return ((unsigned char)byte & 0xc0) == 0x80;
}

// Compares as strcmp does, but takes runs of digits as numbers: "2" comes before "10".
int text_compare_naturally(const char *a, const char *b);

#endif
