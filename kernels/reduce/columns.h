// These functions add elements to reduction states on the CPU. Elements are dealt over columns of
// partial results, which SIMD loops update side by side; the columns reach the states when the run
// of elements ends.
#ifndef GPUBATCH_KERNELS_REDUCE_COLUMNS_H
#define GPUBATCH_KERNELS_REDUCE_COLUMNS_H

#include "kernels/reduce/accumulator.h"

struct columns {
    struct accumulator accumulator;
    uint64_t *states; // the caller owns `states` and `partials`
    void *partials;
    int64_t width;     // the number of columns, a multiple of the cells
    int64_t first_row; // the index that positions give the first `cells` elements
    int64_t taken;
};

// Returns the size of the partials, for runs of up to `elements`.
size_t columns_bytes(const struct accumulator *accumulator, int64_t elements);

// Starts a run of `elements`: whole rows of `cells`, MAX_UNCARRIED_ELEMENTS rows at most.
void columns_begin(struct columns *columns, const struct accumulator *accumulator, uint64_t *states,
                   void *partials, int64_t first_row, int64_t elements);
// Adds the next elements, which the caller has widened.
void columns_add(struct columns *columns, const void *values, int64_t count);
void columns_end(struct columns *columns);

// The rest of this header is for columns_simd.c. A float's expansion has three terms, and a
// float64's square has two of those.
enum {
    EXPANSION_TERMS = 3,
    MAX_STRIP = 512,
};

// Adds up to MAX_STRIP values to consecutive columns, from `column` on.
typedef void strip_adder(struct columns *columns, int64_t column, const void *values, int count);

#endif
