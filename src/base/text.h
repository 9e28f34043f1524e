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

// A short string returned by value: printf("%s", label_format_bytes(n).text).
struct label {
    char text[192];
};

struct label label_format(const char *format, ...) PRINTF_LIKE(1, 2);
struct label label_format_bytes(double bytes); // "1.50 GiB"

static inline bool is_digit(char character) {
    return (unsigned char)(character - '0') < 10;
}

// As strcmp, but runs of digits compare as numbers: "2" comes before "10".
int text_compare_naturally(const char *a, const char *b);

// Finds the known name nearest to a wrong one. Set `wrong`, offer every known name, take the hint.
struct suggestion {
    const char *wrong, *best;
    size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *name);
// "; did you mean 'x'?", or "" if no name is near.
struct label suggestion_hint(const struct suggestion *suggestion);

#endif
