// An arena is memory that is freed all at once, such as a job's graph, its plan or a run's
// bookkeeping. It owns all that is allocated from it, until arena_free. It has no lock.
#ifndef GPUBATCH_BASE_ARENA_H
#define GPUBATCH_BASE_ARENA_H

#include <stddef.h>

#include "base/error.h"

// A zeroed arena is empty.
struct arena {
    struct arena_block *blocks;
};

// These three return NULL if memory runs out. New memory is zeroed, and aligned for any type.
void *arena_allocate(struct arena *arena, size_t count, size_t size);
char *arena_copy_text(struct arena *arena, const char *text, size_t length);
char *arena_format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);

// Frees all that was allocated, and leaves the arena empty.
void arena_free(struct arena *arena);

#endif
