// A hash table from names to positions in an array that the caller keeps.
#ifndef GPUBATCH_JOB_NAME_INDEX_H
#define GPUBATCH_JOB_NAME_INDEX_H

#include <stdbool.h>
#include <stddef.h>

#include "base/arena.h"

// Starts zeroed. It lives in an arena and borrows its names.
struct name_index {
    struct name_slot *slots;
    size_t count, capacity;
};

// Adds a name or replaces its position. Returns false when memory runs out.
bool name_index_put(struct name_index *index, struct arena *arena, const char *name,
                    size_t position);
// `name` need not end after `length` bytes.
bool name_index_find(const struct name_index *index, const char *name, size_t length,
                     size_t *position);

#endif
