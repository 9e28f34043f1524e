#include "store/arrays/box_copy.h"

#include <stdlib.h>
#include <string.h>

// A box of up to this size is copied in any order, since both its sides fit the first-level cache.
#define TILE_BYTES 8192
// Elements that are consecutive on both sides for this long are copied as they come.
#define LONG_LINE_BYTES 64

// One side of a copy along one axis.
struct line {
    char *at;
    int64_t step; // bytes
};

static inline void copy_elements(struct line to, struct line from, int64_t count, size_t size) {
    for (int64_t i = 0; i < count; i++)
        memcpy(to.at + i * to.step, from.at + i * from.step, size);
}

// With a constant size, each memcpy becomes one move.
static void copy_line(struct line to, struct line from, int64_t count, size_t size) {
    if (to.step == (int64_t)size && from.step == (int64_t)size)
        memcpy(to.at, from.at, (size_t)count * size);
    else if (size == 1)
        copy_elements(to, from, count, 1);
    else if (size == 2)
        copy_elements(to, from, count, 2);
    else if (size == 4)
        copy_elements(to, from, count, 4);
    else if (size == 8)
        copy_elements(to, from, count, 8);
    else
        copy_elements(to, from, count, size);
}

struct copy {
    char *array, *buffer;
    size_t size;
    bool to_array;
};

// Copies a box line by line, along the axis `inner`.
static void copy_lines(const struct copy *copy, const struct box *box, int inner) {
    struct box_axis along = box->rank ? box->axes[inner] : (struct box_axis){.length = 1};
    int64_t size = (int64_t)copy->size, index[MAX_DIMENSIONS] = {0};
    struct line array = {copy->array + box->offset * size, along.stride * size};
    struct line buffer = {copy->buffer + box->start * size, along.step * size};
    for (;;) {
        copy_line(copy->to_array ? array : buffer, copy->to_array ? buffer : array, along.length,
                  copy->size);
        int axis = 0;
        for (; axis < box->rank && (axis == inner || index[axis] + 1 == box->axes[axis].length);
             axis++) {
            array.at -= index[axis] * box->axes[axis].stride * size;
            buffer.at -= index[axis] * box->axes[axis].step * size;
            index[axis] = 0;
        }
        if (axis == box->rank)
            return;
        index[axis]++;
        array.at += box->axes[axis].stride * size;
        buffer.at += box->axes[axis].step * size;
    }
}

// Halves the longest axis until a box fits the cache, or has long lines that need no cache.
// NOLINTNEXTLINE(misc-no-recursion): each level halves the box
static void copy_tiles(const struct copy *copy, const struct box *box) {
    int longest = 0;
    for (int axis = 0; axis < box->rank; axis++) {
        const struct box_axis *own = &box->axes[axis];
        if (own->stride <= 1 && llabs(own->step) == 1 &&
            (size_t)own->length * copy->size >= LONG_LINE_BYTES) {
            copy_lines(copy, box, axis);
            return;
        }
        longest = own->length > box->axes[longest].length ? axis : longest;
    }
    if (box->rank < 2 || (size_t)box_elements(box) * copy->size <= TILE_BYTES) {
        copy_lines(copy, box, longest);
        return;
    }
    int64_t length = box->axes[longest].length;
    struct box front = box_cut(box, longest, (struct span){0, length / 2});
    struct box back = box_cut(box, longest, (struct span){length / 2, length - length / 2});
    copy_tiles(copy, &front);
    copy_tiles(copy, &back);
}

void box_copy(const struct box *box, char *array, char *buffer, size_t element_size,
              bool to_array) {
    copy_tiles(&(struct copy){array, buffer, element_size, to_array}, box);
}
