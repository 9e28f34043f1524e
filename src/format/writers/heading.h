// A column's name as a field of a CSV header.
#ifndef GPUBATCH_FORMAT_WRITERS_HEADING_H
#define GPUBATCH_FORMAT_WRITERS_HEADING_H

#include "base/text.h"

// Appends `name` and `suffix` as one field, quoted if need be. What a spreadsheet would take for a
// formula, a number, a date or a boolean gets an apostrophe before it: quotes do not prevent that.
// So does any name if `force_text` is set. A suffix, such as "_0", has an underscore and nothing
// that needs quotes.
void heading_append(struct text *header, const char *name, const char *suffix, bool force_text);

#endif
