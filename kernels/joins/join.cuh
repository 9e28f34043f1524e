// This kernel joins arrays for kernels/joins/join.c. Threads follow the result's elements, so
// stores coalesce however narrow the parts are.
#include "kernels/joins/elements.h"
#include "kernels/routine_call.h"

// Returns an element of the result. The loop is unrolled, since indexing the call by a variable
// would copy it to local memory.
PORTABLE raw_element joined_element(const routine_call &call, int64_t row, int64_t column) {
    const void *input = call.inputs[0];
    int64_t start = 0, end = call.sizes[0], first = call.input_first[0];
    UNROLL
    for (int part = 1; part < ROUTINE_SIZES; part++) {
        if (column >= call.sizes[part - 1]) {
            input = call.inputs[part];
            first = call.input_first[part];
            start = call.sizes[part - 1];
            end = call.sizes[part];
        }
    }
    return ((const raw_element *)input)[row * (end - start) + (column - start) - first];
}

// stage[0] is the number of elements in a row of the routine: 1 if the parts are in sequence.
extern "C" __global__ void join(const routine_call call) {
    int64_t width = call.sizes[ROUTINE_SIZES - 1], first = call.first_row * call.stage[0];
    UNROLL
    for (int round = 0; round < COPY_TILE / COPY_THREADS; round++) {
        int64_t i = (int64_t)blockIdx.x * COPY_TILE + round * COPY_THREADS + threadIdx.x;
        if (i >= call.rows * call.stage[0])
            return;
        int64_t row = call.stage[0] == 1 ? 0 : call.first_row + i / width;
        ((raw_element *)call.output)[i] = joined_element(call, row, first + i - row * width);
    }
}
