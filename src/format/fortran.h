// This module reads an array that is stored in Fortran order as if it were in C order, in bounded
// memory.
#ifndef GPUBATCH_FORMAT_FORTRAN_H
#define GPUBATCH_FORMAT_FORTRAN_H

#include "format/format.h"

// Works like source_read, for elements that start at byte `offset` of the source's file. The source
// must have at least one dimension, and `count` must be positive.
enum status fortran_read(const struct source *source, int64_t offset, int64_t first, int64_t count,
                         void *elements, struct error *error);

#endif
