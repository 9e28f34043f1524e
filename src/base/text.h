// A growing string, and the small text helpers that messages share.
#ifndef GPUBATCH_BASE_TEXT_H
#define GPUBATCH_BASE_TEXT_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

// Starts zeroed. After a failed allocation appends do nothing: check `failed` once, at the end.
struct text {
    char *data;
    size_t length, capacity;
    bool failed;
};

void text_append(struct text *text, const char *data, size_t length);
void text_format(struct text *text, const char *format, ...) PRINTF_LIKE(2, 3);
const char *text_string(const struct text *text); // never NULL
void text_free(struct text *text);

static inline bool is_digit(char character) {
    return (unsigned char)(character - '0') < 10;
}

// As strcmp, but runs of digits compare as numbers: "2" comes before "10".
int text_compare_naturally(const char *a, const char *b);

#endif
