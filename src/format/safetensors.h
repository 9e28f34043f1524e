// This header holds what the reader and the writer of safetensors share.
#ifndef GPUBATCH_FORMAT_SAFETENSORS_H
#define GPUBATCH_FORMAT_SAFETENSORS_H

#include "base/dtype.h"

// This table has the format's name for each type, or NULL where the format lacks the type.
extern const char *const safetensors_types[DTYPE_COUNT];

#endif
