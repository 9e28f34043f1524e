// This module presents several files, of any formats, as one array, and keeps few of them open at a
// time.
#ifndef GPUBATCH_FORMAT_JOINED_H
#define GPUBATCH_FORMAT_JOINED_H

#include "format/format.h"

#define MAX_JOINED_FILES 1000000

// Works like source_open, for 1 to MAX_JOINED_FILES files that are joined on axis 0 or stacked on a
// new one. Each file takes those options that its format knows. The source borrows the paths'
// texts.
enum status source_open_joined(struct source *source, const char *const paths[], size_t count,
                               bool stack, const struct source_options *options,
                               struct error *error);

#endif
