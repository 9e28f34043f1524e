// Numbers as text, fast enough for millions. Floats have the fewest digits that read back to the
// same bits, spelled as Python does: 0.1, 2.0, 1e-05, nan, -inf.
#ifndef GPUBATCH_BASE_DISPLAY_DECIMAL_H
#define GPUBATCH_BASE_DISPLAY_DECIMAL_H

#include "base/dtype.h"

#define DECIMAL_MAX_BYTES 24 // -1.2345678901234567e-308

// For bool (0 or 1), integers, float32 and float64. Returns the end of the text, which has no zero
// byte after it.
char *decimal_write(char *text, enum dtype dtype, const void *element);

#endif
