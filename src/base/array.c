#include "base/array.h"

#include <stdlib.h>
#include <string.h>

bool array_reserve(struct arena *arena, void *items, size_t *capacity, size_t needed,
                   size_t item_size) {
    if (needed <= *capacity)
        return true;
    size_t count = needed > 2 * *capacity ? needed : 2 * *capacity, bytes = 0;
    if (__builtin_mul_overflow(count, item_size, &bytes))
        return false;
    void *old = NULL;
    memcpy((void *)&old, items, sizeof old);
    void *grown = arena ? arena_allocate(arena, count, item_size) : realloc(old, bytes);
    if (!grown)
        return false;
    if (arena && *capacity > 0)
        memcpy(grown, old, *capacity * item_size);
    memcpy(items, (void *)&grown, sizeof grown);
    *capacity = count;
    return true;
}

bool array_grow(struct arena *arena, void *items, size_t count, size_t item_size) {
    // The capacity doubles from 1, so the array is full only when its count is 0 or a power of two.
    size_t capacity = count;
    return (count & (count - 1)) != 0 ||
           array_reserve(arena, items, &capacity, count + 1, item_size);
}
