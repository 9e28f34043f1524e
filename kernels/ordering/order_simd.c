#include "kernels/ordering/order_loops.h"

// Rows up to this length are ordered many at a time, one in each SIMD lane.
#define SHORT_ROW 128
#define LANE_BYTES 128
// Up to this k, inserting a candidate in its place is cheaper than sorting many later.
#define INSERTED_CANDIDATES 32
// One branch skips this many elements if none of them is a candidate.
#define STRIP 64

#define WIDTH 8
#include "kernels/ordering/loop_template.h"
#define WIDTH 16
#include "kernels/ordering/loop_template.h"
#define WIDTH 32
#include "kernels/ordering/loop_template.h"
#define WIDTH 64
#include "kernels/ordering/loop_template.h"

order_loop SIMD_NAME(sort_loop), SIMD_NAME(argtopk_loop);

void SIMD_NAME(sort_loop)(const struct routine_call *call, size_t element_bytes) {
    static void (*const by_bytes[])(const struct routine_call *) = {
        [1] = sort_8, [2] = sort_16, [4] = sort_32, [8] = sort_64};
    by_bytes[element_bytes](call);
}

void SIMD_NAME(argtopk_loop)(const struct routine_call *call, size_t element_bytes) {
    static void (*const by_bytes[])(const struct routine_call *) = {
        [1] = argtopk_8, [2] = argtopk_16, [4] = argtopk_32, [8] = argtopk_64};
    by_bytes[element_bytes](call);
}
