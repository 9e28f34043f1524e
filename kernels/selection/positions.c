#include "kernels/selection/positions.h"

#define THREADS 256

_Static_assert(MAX_DIMENSIONS <= ROUTINE_SIZES, "the routine's sizes are the lengths of the axes");

// Counts as an odometer does, so only the first row divides.
static void run(const struct routine *routine, const struct routine_call *call) {
    int rank = (int)routine->row_elements;
    int64_t *position = call->output, rest = call->first_row;
    for (int axis = rank - 1; axis >= 0; axis--) {
        position[axis] = rest % call->sizes[axis];
        rest /= call->sizes[axis];
    }
    for (int64_t row = 1; row < call->rows; row++, position += rank) {
        bool carry = true;
        for (int axis = rank - 1; axis >= 0; axis--) {
            int64_t index = position[axis] + carry;
            carry = index == call->sizes[axis];
            position[rank + axis] = carry ? 0 : index;
        }
    }
}

static void write_source(const struct routine *routine, struct text *source) {
    text_format(source, "#define RANK %d\n#include \"kernels/selection/positions.cuh\"\n",
                (int)routine->row_elements);
}

static int list_kernels(const struct routine *routine, int64_t rows,
                        struct routine_kernel kernels[MAX_ROUTINE_KERNELS]) {
    (void)routine;
    kernels[0] = (struct routine_kernel){"positions", divide_up(rows, THREADS), THREADS, {0, 0}};
    return 1;
}

struct routine positions_routine(const struct shape *shape) {
    static const struct routine_type type = {.name = "positions",
                                             .run = run,
                                             .write_source = write_source,
                                             .list_kernels = list_kernels};
    struct routine routine = {.type = &type,
                              .operand = DTYPE_INT64,
                              .result = DTYPE_INT64,
                              .rows = shape_elements(shape),
                              .row_elements = shape->rank};
    memcpy(routine.sizes, shape->lengths, sizeof shape->lengths);
    return routine;
}
