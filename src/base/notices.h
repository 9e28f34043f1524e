// Notices are lines about things that are no failure, such as a fall-back. Each is shown when it
// arises, and kept for the record. The struct borrows its text.
#ifndef GPUBATCH_BASE_NOTICES_H
#define GPUBATCH_BASE_NOTICES_H

#include "base/text.h"

struct notices {
    struct text *lines;               // each notice ends with a line feed
    void (*show)(const char *notice); // may be NULL
};

// Keeps and shows a notice, unless the same one is kept already. Any thread may call this.
void notices_add(const struct notices *notices, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
