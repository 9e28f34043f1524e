// Text as editors on any system save it.
#ifndef GPUBATCH_FORMAT_ENCODING_H
#define GPUBATCH_FORMAT_ENCODING_H

#include <stddef.h>

#include "base/text.h"

// Appends `data` to `text` as UTF-8 with no byte-order mark. The data is UTF-16 if it starts with
// that mark or with an ASCII character beside a zero byte, else UTF-8 if it is valid as such, else
// Windows-1252. Returns false, with the text up to there appended, if UTF-16 breaks off.
bool encoding_to_utf8(const char *data, size_t size, struct text *text);

#endif
