// Memory that is freed all at once: a job's graph, its plan, a run's bookkeeping. Not thread-safe.
#ifndef GPUBATCH_BASE_ARENA_H
#define GPUBATCH_BASE_ARENA_H

#include <stddef.h>

#include "base/error.h"

// Starts zeroed.
struct arena {
    struct arena_block *blocks;
};

// These return NULL when memory runs out. New memory is zeroed and aligned for any type.
void *arena_allocate(struct arena *arena, size_t count, size_t size);
char *arena_copy_text(struct arena *arena, const char *text, size_t length);
char *arena_format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);

void arena_free(struct arena *arena);

#endif
