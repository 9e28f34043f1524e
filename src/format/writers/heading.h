// This module writes a column's name as a field of a CSV header, so that a spreadsheet keeps it as
// text.
#ifndef GPUBATCH_FORMAT_WRITERS_HEADING_H
#define GPUBATCH_FORMAT_WRITERS_HEADING_H

#include "base/text.h"

// Appends `name` and `suffix` as one field, quoted if need be. A name that a spreadsheet would take
// for a formula, a number, a date or a boolean gets an apostrophe before it, since quotes do not
// prevent that. With `force_text`, any name gets one. A suffix, such as "_0", must have an
// underscore and nothing that needs quotes.
void heading_append(struct text *header, const char *name, const char *suffix, bool force_text);

#endif
