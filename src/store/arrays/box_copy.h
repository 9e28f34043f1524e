// This is the host's loop for copying a box of elements within memory, transpositions included.
#ifndef GPUBATCH_STORE_ARRAYS_BOX_COPY_H
#define GPUBATCH_STORE_ARRAYS_BOX_COPY_H

#include "graph/box.h"

// Copies a box from `array` to `buffer`, or the other way if `to_array` is set.
void box_copy(const struct box *box, char *array, char *buffer, size_t element_size, bool to_array);

#endif
