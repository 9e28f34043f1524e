// These macros let an array grow. An array is a plain pointer, which starts as NULL, and a count
// that its owner keeps beside it.
//
// The memory comes from `arena`, and new items are then zero. If `arena` is NULL it comes from the
// heap, new items are not initialised, and the owner calls free(). Growing may move the items.
// Everything here gives false if memory runs out, and leaves the array as it was.
#ifndef GPUBATCH_BASE_ARRAY_H
#define GPUBATCH_BASE_ARRAY_H

#include <stdbool.h>
#include <stddef.h>

#include "base/arena.h"

// The macros name their arguments more than once, so only the new item may have side effects.

// Makes room for `needed` items in an array whose owner also keeps its `capacity`, a size_t.
#define ARRAY_RESERVE(arena, items, capacity, needed)                                              \
    array_reserve(arena, (void *)&(items), &(capacity), needed, sizeof(__typeof__(*(items))))

// Makes room for `items[count]`. The capacity follows from the count, so the array must never have
// grown in any other way than by this macro and the next.
#define ARRAY_GROW(arena, items, count)                                                            \
    array_grow(arena, (void *)&(items), (size_t)(count), sizeof(__typeof__(*(items))))

// Stores the last argument in `items[count]`, and adds one to `count`.
#define ARRAY_APPEND(arena, items, count, ...)                                                     \
    (ARRAY_GROW(arena, items, count) && ((items)[count] = (__VA_ARGS__), (count)++, true))

// These do the macros' work. `items` is the address of the array's pointer.
bool array_reserve(struct arena *arena, void *items, size_t *capacity, size_t needed,
                   size_t item_size);
bool array_grow(struct arena *arena, void *items, size_t count, size_t item_size);

#endif
