// This reads the CUDA or the C source of a user's kernel, and inserts the headers that it includes
// from beside it. The result is one text, so what is hashed for the cache and the record is exactly
// what is compiled.
#ifndef GPUBATCH_JOB_SCHEMA_KERNEL_SOURCE_H
#define GPUBATCH_JOB_SCHEMA_KERNEL_SOURCE_H

#include "base/arena.h"
#include "kernels/user/user.h"

// Fills `source`, which starts zeroed, lives in the arena and borrows `path`. The caller adds a
// place to the error.
enum status kernel_source_read(struct arena *arena, const char *path, enum user_side side,
                               struct user_source *source, struct error *error);

#endif
