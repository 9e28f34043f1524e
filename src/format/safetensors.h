// What the reader and the writer of safetensors share.
#ifndef GPUBATCH_FORMAT_SAFETENSORS_H
#define GPUBATCH_FORMAT_SAFETENSORS_H

#include "base/dtype.h"

// The format's name of each type, or NULL where it has none.
extern const char *const safetensors_types[DTYPE_COUNT];

#endif
