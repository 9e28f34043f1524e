// These kernels find the groups' maxima and cells for kernels/products/shortlist.c, which defines a
// tile for the maxima.
#include "kernels/fused.cuh"
#include "kernels/products/groups.h"

#ifdef TILE_ROWS

typedef float T;
#define SUFFIX f32
#include "kernels/products/chain_template.h"
#include "kernels/products/tile.cuh"

static_assert(WARP_WIDTH * THREAD_COLUMNS == GROUP_COLUMNS, "a warp has one group");
static_assert(WARP_WIDTH == THREAD_ROWS, "each lane ends with one row");

// Returns a row's largest cell as larger_cell would, in half the instructions: `max` passes over
// NaNs, and one test serves two cells.
PORTABLE float largest_of_row(const float (&cells)[THREAD_COLUMNS]) {
    float largest = cells[0];
    bool has_nan = false;
    UNROLL
    for (int j = 0; j < THREAD_COLUMNS; j++) {
        largest = max(largest, cells[j]);
        has_nan |= cells[j] != cells[j];
    }
    return has_nan ? from_bits_f32((uint32_t)nan_bits(sizeof largest)) : largest;
}

// The lanes that share rows, two apart in the zigzag, trade halves of them until each has the whole
// of one, in largest[0]. Returns the index of that row.
PORTABLE int gather_rows(float (&largest)[THREAD_ROWS]) {
    int own_row = 0;
    UNROLL
    for (int half = THREAD_ROWS / 2; half > 0; half /= 2) {
        bool keeps_upper = threadIdx.x & 2 * half;
        own_row += keeps_upper * half;
        UNROLL
        for (int i = 0; i < half; i++) {
            float kept = keeps_upper ? largest[half + i] : largest[i];
            float given = keeps_upper ? largest[i] : largest[half + i];
            largest[i] = larger_cell(kept, __shfl_xor_sync(ALL_LANES, given, 2 * half));
        }
    }
    return own_row;
}

// A tile's columns past the last repeat it, and so change no maximum.
extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    find_group_maxima(const routine_call call) {
    tile own(call);
    patch mine = multiply_tile(call, own);
    float largest[THREAD_ROWS];
    UNROLL
    for (int i = 0; i < THREAD_ROWS; i++)
        largest[i] = largest_of_row(mine.sums[i]);
    int64_t row = own.first_row + mine.rows.line(gather_rows(largest));
    int64_t group = (own.first_column + mine.columns.first_line) / GROUP_COLUMNS;
    int64_t groups = count_groups(call.sizes);
    if (row < call.rows && group < groups)
        ((float *)call.output)[row * groups + group] = settle(largest[0]);
}

#else

// A block takes a chosen group, and a thread one cell of it.
extern "C" __global__ void multiply_groups(const routine_call call) {
    int64_t column = first_chosen_column(&call, blockIdx.x) + threadIdx.x;
    const float *a = terms_of_row(&call, blockIdx.x / call.sizes[CHOSEN_GROUPS]);
    const float *b = terms_of_column(&call, column);
    int terms = (int)call.sizes[MATRIX_TERMS], term = 0;
    float sum = 0;
    // Each thread reads cache lines of its own, so a load costs the same at any width.
    for (; term + 8 <= terms; term += 8) {
        lanes<float, 8> left = load_lanes<float, 8>(a + term, 8);
        lanes<float, 8> right = load_lanes<float, 8>(b + term, 8);
        UNROLL
        for (int i = 0; i < 8; i++)
            sum = multiply_add_f32(left.of[i], right.of[i], sum);
    }
    for (; term < terms; term++)
        sum = multiply_add_f32(a[term], b[term], sum);
    ((float *)call.output)[(int64_t)blockIdx.x * GROUP_COLUMNS + threadIdx.x] =
        chosen_cell(&call, column, sum);
}

#endif
