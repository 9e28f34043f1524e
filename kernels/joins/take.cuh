// This kernel copies entries for kernels/joins/take.c. Threads follow the result's elements, so
// stores coalesce, and so do loads within an entry.
#include "kernels/joins/elements.h"
#include "kernels/joins/take_entry.h"

extern "C" __global__ void take(const routine_call call) {
    int64_t inner = call.sizes[TAKE_INNER], picks = call.sizes[TAKE_PICKS];
    int64_t first = call.first_row * call.sizes[TAKE_ROW_PICKS];
    int64_t count = call.rows * call.sizes[TAKE_ROW_PICKS] * inner;
    UNROLL
    for (int round = 0; round < COPY_TILE / COPY_THREADS; round++) {
        int64_t i = (int64_t)blockIdx.x * COPY_TILE + round * COPY_THREADS + threadIdx.x;
        if (i >= count)
            return;
        // A plain look-up table needs neither division.
        int64_t entry = inner == 1 ? i : i / inner, pick = first + entry;
        int64_t outer = pick < picks ? 0 : pick / picks;
        int64_t from = entry_start(&call, outer, pick - outer * picks) + (i - entry * inner);
        ((raw_element *)call.output)[i] = ((const raw_element *)call.inputs[0])[from];
    }
}
