#include "kernels/products/shortlist.h"

#include "base/shape.h"
#include "kernels/products/loops.h"
#include "kernels/products/matrix.h"
#include "kernels/products/tiling.h"

// Fewer rows would leave most of a tile empty.
#define LEAST_ROWS 33
// A chosen group shares its loads with no other row, which makes its cells many times dearer.
#define LEAST_GROUPS_PER_CHOSEN 64

// With 128 terms on an H100 this tile reaches 46 TFLOP/s, and 16 by 8 cells a thread 45.
static const struct tile tile = {128, 128, 8, 8, 32};

bool shortlist_suits(const struct routine *routine, int64_t k) {
    const int64_t *sizes = routine->sizes;
    return matrix_is_product(routine) && routine->operand == DTYPE_FLOAT32 &&
           sizes[MATRIX_ROUTE] == ROUTE_ROWS && sizes[MATRIX_B_TRANSPOSED] &&
           count_blocks(sizes[MATRIX_TERMS]) == 1 && routine->rows >= LEAST_ROWS &&
           count_groups(sizes) / LEAST_GROUPS_PER_CHOSEN >= k;
}

// Maxima

static size_t maxima_scratch_bytes(const struct routine *routine, int64_t rows) {
    (void)rows;
    return (size_t)(routine->sizes[MATRIX_TERMS] * PACKED_ROWS) * sizeof(float);
}

static void run_maxima(const struct routine *routine, const struct routine_call *call) {
    (void)routine;
    SIMD_CHOOSE(product_loops)->find_group_maxima(call);
}

static void write_maxima_source(const struct routine *routine, struct text *source) {
    tiling_write_source(routine, &tile, source);
    text_format(source, "#include \"kernels/products/shortlist.cuh\"\n");
}

static int list_maxima_kernels(const struct routine *routine, int64_t rows,
                               struct routine_kernel kernels[MAX_ROUTINE_KERNELS]) {
    kernels[0] = tiling_kernel(routine, &tile, "find_group_maxima", rows);
    return 1;
}

struct routine shortlist_maxima_routine(const struct routine *product) {
    static const struct routine_type type = {.name = "maxima of a matrix product",
                                             .scratch_bytes = maxima_scratch_bytes,
                                             .run = run_maxima,
                                             .write_source = write_maxima_source,
                                             .list_kernels = list_maxima_kernels};
    struct routine routine = *product;
    routine.type = &type;
    routine.row_elements = count_groups(routine.sizes);
    routine.efficient_rows = tiling_rows_to_fill_gpu(
        &routine, tile.rows, divide_up(routine.sizes[MATRIX_COLUMNS], tile.columns));
    return routine;
}

// Cells

static void run_cells(const struct routine *routine, const struct routine_call *call) {
    (void)routine;
    SIMD_CHOOSE(product_loops)->multiply_groups(call);
}

static void write_cells_source(const struct routine *routine, struct text *source) {
    (void)routine;
    text_format(source, "#include \"kernels/products/shortlist.cuh\"\n");
}

static int list_cells_kernels(const struct routine *routine, int64_t rows,
                              struct routine_kernel kernels[MAX_ROUTINE_KERNELS]) {
    kernels[0] = (struct routine_kernel){
        "multiply_groups", rows * routine->sizes[CHOSEN_GROUPS], GROUP_COLUMNS, {0, 0}};
    return 1;
}

struct routine shortlist_cells_routine(const struct routine *product, int64_t k) {
    static const struct routine_type type = {.name = "cells of a matrix product",
                                             .run = run_cells,
                                             .write_source = write_cells_source,
                                             .list_kernels = list_cells_kernels};
    struct routine routine = *product;
    routine.type = &type;
    routine.row_elements = k * GROUP_COLUMNS;
    routine.efficient_rows = 0;
    routine.inputs[2] = (struct routine_input){.step = k, .high = k};
    routine.sizes[CHOSEN_GROUPS] = k;
    return routine;
}
