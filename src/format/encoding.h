// Text as editors on any system save it.
#ifndef GPUBATCH_FORMAT_ENCODING_H
#define GPUBATCH_FORMAT_ENCODING_H

#include <stddef.h>
#include <stdint.h>

#include "base/text.h"

// Appends `data` to `text` as UTF-8 with no byte-order mark. The data is UTF-16 if it starts with
// that mark or with an ASCII character beside a zero byte, else UTF-8 if it is valid as such, else
// Windows-1252. Returns false, with the text up to there appended, if UTF-16 breaks off.
bool encoding_to_utf8(const char *data, size_t size, struct text *text);

// The rest is for text that is too long to hold.

enum code_units {
    UNITS_BYTES, // UTF-8 or Windows-1252
    UNITS_UTF16_LITTLE,
    UNITS_UTF16_BIG,
};

// Judges by a file's first three bytes, as above. `mark_size` gets the size of its byte-order mark.
enum code_units encoding_units(const char *start, size_t size, size_t *mark_size);

// Decodes `*size` bytes, an even number, into up to 1.5 times as many, and returns how many. A lone
// surrogate becomes U+FFFD, but unless the data is the `last`, one at the end is left out of
// `*size`. `data` may lie in the same buffer, `*size / 2` bytes or more after `utf8`.
size_t utf16_to_utf8(const char *data, size_t *size, enum code_units units, bool last, char *utf8);
// The bytes that this UTF-8 text takes in UTF-16.
size_t utf16_size(const char *utf8, size_t length);

// Takes one character: UTF-8 if it is valid as such, else one byte of Windows-1252.
uint32_t next_code_point(const char **at, const char *end);
// Writes up to four bytes of UTF-8, and returns how many.
size_t put_code_point(uint32_t code, char *utf8);

#endif
