// Reads one side of a user's kernel, and inserts the headers that it includes from beside it. The
// result is one text, so what is hashed for the cache and the record is exactly what is compiled.
#ifndef GPUBATCH_JOB_SCHEMA_KERNEL_SOURCE_H
#define GPUBATCH_JOB_SCHEMA_KERNEL_SOURCE_H

#include "base/arena.h"
#include "kernels/user/user.h"

// `source` starts zeroed and borrows `path`. The error has no place.
enum status kernel_source_read(struct arena *arena, const char *path, enum user_side side,
                               struct user_source *source, struct error *error);

#endif
