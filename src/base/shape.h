// A shape is the lengths of an array's axes. Arrays are in C order, and a row is all that lies at
// one index of axis 0.
#ifndef GPUBATCH_BASE_SHAPE_H
#define GPUBATCH_BASE_SHAPE_H

#include <stdbool.h>
#include <stdint.h>

#include "base/label.h"
#include "base/text.h"

#define MAX_DIMENSIONS 8
#define MAX_ELEMENTS (INT64_C(1) << 48)

// Lengths past `rank` are zero.
struct shape {
    int rank;
    int64_t lengths[MAX_DIMENSIONS];
};

// Tells whether no length is negative, and those that are not zero multiply to MAX_ELEMENTS at
// most. The functions below need such a shape.
bool shape_within_limits(const struct shape *shape);

int64_t shape_elements(const struct shape *shape);
int64_t shape_rows(const struct shape *shape); // a scalar has one row
int64_t shape_row_elements(const struct shape *shape);
bool shape_equal(const struct shape *a, const struct shape *b);

// Spells a shape as Python does: "(2, 3)", "(5,)" or "()".
struct label shape_format(const struct shape *shape);
// Spells the position of the element with a flat index: "[1, 2]".
struct label shape_format_position(const struct shape *shape, int64_t flat);

static inline int64_t min_int64(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t max_int64(int64_t a, int64_t b) {
    return a > b ? a : b;
}

// Divides and rounds up. The count must not be negative, and the divisor must be positive.
static inline int64_t divide_up(int64_t count, int64_t divisor) {
    return count / divisor + (count % divisor != 0);
}

#endif
