// A label is a short string that is returned by value, so it needs no freeing. It suits the parts
// of a message: printf("%s", label_format_bytes(n).text).
#ifndef GPUBATCH_BASE_LABEL_H
#define GPUBATCH_BASE_LABEL_H

#include "base/error.h"

struct label {
    char text[192];
};

// Formats as printf does, and cuts off what does not fit.
struct label label_format(const char *format, ...) PRINTF_LIKE(1, 2);
// Spells a size in its largest unit: "1.50 GiB".
struct label label_format_bytes(double bytes);

#endif
