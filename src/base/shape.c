#include "base/shape.h"

#include <inttypes.h>

bool shape_within_limits(const struct shape *shape) {
    int64_t elements = 1;
    for (int axis = 0; axis < shape->rank; axis++) {
        int64_t length = shape->lengths[axis];
        if (length < 0 || length > MAX_ELEMENTS / elements)
            return false;
        elements *= max_int64(length, 1);
    }
    return true;
}

int64_t shape_elements(const struct shape *shape) {
    return shape_rows(shape) * shape_row_elements(shape);
}

int64_t shape_rows(const struct shape *shape) {
    return shape->rank ? shape->lengths[0] : 1;
}

int64_t shape_row_elements(const struct shape *shape) {
    int64_t elements = 1;
    for (int axis = 1; axis < shape->rank; axis++)
        elements *= shape->lengths[axis];
    return elements;
}

bool shape_equal(const struct shape *a, const struct shape *b) {
    if (a->rank != b->rank)
        return false;
    for (int axis = 0; axis < a->rank; axis++)
        if (a->lengths[axis] != b->lengths[axis])
            return false;
    return true;
}

static struct label join(const int64_t *numbers, int count) {
    struct label list = {""};
    for (int i = 0; i < count; i++)
        list = label_format("%s%s%" PRId64, list.text, i ? ", " : "", numbers[i]);
    return list;
}

struct label shape_format(const struct shape *shape) {
    return label_format("(%s%s)", join(shape->lengths, shape->rank).text,
                        shape->rank == 1 ? "," : "");
}

struct label shape_format_position(const struct shape *shape, int64_t flat) {
    int64_t position[MAX_DIMENSIONS];
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        int64_t length = max_int64(shape->lengths[axis], 1);
        position[axis] = flat % length;
        flat /= length;
    }
    return label_format("[%s]", join(position, shape->rank).text);
}
