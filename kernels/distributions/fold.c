#include "kernels/distributions/fold.h"

#include "kernels/distributions/cells.h"

#define LONGEST_ROW (1 << 20)
// A block clears and flushes its cache, so it should have several elements for each slot.
#define ELEMENTS_PER_BLOCK 16384
#define MOST_BLOCKS 1024
// One thread merges the states of all chunks, several times slower than the pool reads data.
#define DATA_PER_STATE_BYTE 8

// Axis 0 gives the rows, as it does for the sinks with which the fold might share a pass; but rows
// that would make large chunks are cut along further axes.
static int64_t count_rows(const struct shape *shape) {
    int64_t rows = 1, elements = shape_elements(shape);
    for (int axis = 0; axis < shape->rank && (rows == 1 || elements / rows > LONGEST_ROW); axis++)
        rows *= shape->lengths[axis];
    return rows;
}

struct routine fold_over(const struct shape *shape, enum dtype operand, struct accumulator sums) {
    int64_t rows = count_rows(shape), row = shape_elements(shape) / rows;
    return (struct routine){
        .operand = operand,
        .result = sums.operand == DTYPE_BOOL ? DTYPE_INT64 : sums.operand,
        .rows = rows,
        .efficient_rows = DATA_PER_STATE_BYTE * (int64_t)accumulator_bytes(&sums) /
                          (row * (int64_t)dtypes[operand].size),
        .sums = sums,
        .inputs = {{.step = row, .high = row}},
    };
}

struct routine_kernel fold_kernel(const char *name, int64_t elements) {
    int64_t blocks = min_int64(divide_up(elements, ELEMENTS_PER_BLOCK), MOST_BLOCKS);
    return (struct routine_kernel){name, blocks, FOLD_THREADS, {0, 0}};
}
