// This module turns text into UTF-8, through iconv and libunistring. The caller owns all buffers.
//
// Text whose encoding nobody names is read by a fixed rule, which jobs rely on: it is UTF-16 if its
// first two bytes show that, else UTF-8 if it is valid as such, else Windows-1252. A statistical
// detector cannot replace the rule: uchardet's and ICU's both misread some of the short files
// in tests/formats/test_encodings.py.
#ifndef GPUBATCH_FORMAT_ENCODING_H
#define GPUBATCH_FORMAT_ENCODING_H

#include <iconv.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "base/text.h"

// Returns "UTF-16LE" or "UTF-16BE" if the data starts with that byte-order mark or with an ASCII
// character in that encoding, and otherwise NULL.
const char *encoding_utf16_name(const char *start, size_t size);
// Returns 3 if the data starts with UTF-8's byte-order mark, and otherwise 0.
size_t encoding_utf8_mark_bytes(const char *start, size_t size);
// Fails with STATUS_INVALID if iconv does not know the name.
enum status encoding_check_name(const char *name, struct error *error);

// Appends a whole file to `utf8`, decoded by the rule above and without a byte-order mark. Damaged
// UTF-16 is STATUS_INVALID, with no place; the text before the damage has then been appended.
enum status encoding_to_utf8(const char *data, size_t size, struct text *utf8, struct error *error);
// Returns the character at `*at` and moves past it. A byte that starts no valid UTF-8 character is
// read as Windows-1252, so one table may mix the two.
uint32_t encoding_next_character(const char **at, const char *end);
// Writes a character as UTF-8, and returns how many bytes that took: 4 at most.
size_t encoding_put_character(uint32_t character, char *utf8);

// A decoder converts text piece by piece. Only one thread may use it.
struct encoding_decoder {
    iconv_t converter;
    // U+FFFD replaces this many bytes of bad text. With 0, decoding stops at bad text.
    size_t replaced_bytes;
};

// Opens a decoder from the encoding `name` to UTF-8. After a failure, which is STATUS_FAILED, there
// is nothing to close.
enum status encoding_open(struct encoding_decoder *decoder, const char *name, size_t replaced_bytes,
                          struct error *error);
// Appends the text from `*at` to `end` to `utf8`, and moves `*at` past what it has taken. Unless
// this piece is the `last`, an incomplete character at its end is left for the next call. Returns
// false if it stopped at bad text.
bool encoding_decode(struct encoding_decoder *decoder, const char **at, const char *end, bool last,
                     struct text *utf8);
void encoding_close(struct encoding_decoder *decoder);

#endif
