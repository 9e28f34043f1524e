// This module writes numbers as text, into the caller's buffer and fast enough for millions. Floats
// have the fewest digits that read back to the same bits, spelled as in Python: 0.1, 2.0, 1e-05,
// nan, -inf.
#ifndef GPUBATCH_BASE_DISPLAY_DECIMAL_H
#define GPUBATCH_BASE_DISPLAY_DECIMAL_H

#include "base/dtype.h"

#define DECIMAL_MAX_BYTES 24 // -1.2345678901234567e-308

// Writes a bool (as 0 or 1), an integer, a float32 or a float64. Returns the end of the text, which
// has no zero byte after it.
char *decimal_write(char *text, enum dtype dtype, const void *element);

#endif
