// A label is a short string that is returned by value, for use in messages.
#ifndef GPUBATCH_BASE_LABEL_H
#define GPUBATCH_BASE_LABEL_H

#include "base/error.h"

// A short string returned by value: printf("%s", label_format_bytes(n).text).
struct label {
    char text[192];
};

struct label label_format(const char *format, ...) PRINTF_LIKE(1, 2);
struct label label_format_bytes(double bytes); // "1.50 GiB"

#endif
