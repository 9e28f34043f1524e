#include "kernels/products/matrix.h"

#include "base/shape.h"
#include "kernels/products/loops.h"
#include "kernels/products/tiling.h"

#define CELL_THREADS 128
// From this many terms on, multiplying outweighs the slower start and end of a tile with few
// threads.
#define MANY_TERMS 1024

// Returns the GPU's tile for a product, or NULL where most of any tile would be empty: each thread
// then computes one cell.
static const struct tile *tile_of(const struct routine *routine) {
    static const struct tile deep = {128, 128, 16, 8, 32}, large = {128, 128, 8, 8, 32},
                             tall = {128, 64, 8, 4, 64}, medium = {64, 64, 4, 4, 64},
                             narrow = {128, 16, 4, 2, 128}, thin = {128, 4, 1, 4, 128},
                             small = {16, 16, 1, 1, 256};
    int64_t rows = routine->sizes[MATRIX_ROWS], columns = routine->sizes[MATRIX_COLUMNS];
    if (rows == 1 || rows * columns <= 32)
        return NULL;
    if (rows <= 32)
        return &small;
    if (columns <= 32)
        return columns <= 4 ? &thin : &narrow;
    // A chunk has few blocks, so a small result needs small tiles to occupy the GPU.
    if (rows <= 64 || (routine->sizes[MATRIX_ROUTE] == ROUTE_BLOCKS && rows * columns <= 1 << 16))
        return &medium;
    // Products of 64-bit integers need the registers that a larger share would take.
    if (routine->operand == DTYPE_UINT64)
        return &medium;
    if (columns <= 64 || dtypes[routine->operand].size == 8)
        return &tall;
    // At 8192 cubed on an H100, the two tiles reach 51 and 48 TFLOP/s; with twice the depth, 47 and
    // 45.
    return routine->sizes[MATRIX_TERMS] >= MANY_TERMS ? &deep : &large;
}

static size_t scratch_bytes(const struct routine *routine, int64_t rows) {
    (void)rows;
    int64_t width = routine->sizes[MATRIX_COLUMNS] * (int64_t)dtypes[routine->operand].size;
    width = min_int64(divide_up(width, MAX_STRIP_BYTES) * MAX_STRIP_BYTES, PANEL_WIDTH_BYTES);
    return (size_t)(width * min_int64(routine->sizes[MATRIX_TERMS], PANEL_TERMS));
}

static void run(const struct routine *routine, const struct routine_call *call) {
    SIMD_CHOOSE(product_loops)->multiply[routine->operand](call);
}

static void write_source(const struct routine *routine, struct text *source) {
    const struct dtype_traits *type = &dtypes[routine->operand];
    const struct tile *tile = tile_of(routine);
    text_format(source, "#define ELEMENT %s\n#define SUFFIX %s\n", type->c_type, type->suffix);
    if (tile)
        tiling_write_source(routine, tile, source);
    text_format(source, "#include \"kernels/products/matrix.cuh\"\n");
}

static struct routine_kernel kernel_for(const struct routine *routine, int64_t rows) {
    const struct tile *tile = tile_of(routine);
    if (tile)
        return tiling_kernel(routine, tile, "multiply_tiles", rows);
    int64_t pieces = count_pieces(routine->sizes, rows), columns = routine->sizes[MATRIX_COLUMNS];
    rows = rows_of_pieces(routine->sizes, rows);
    int64_t blocks = divide_up(pieces * rows * columns, CELL_THREADS);
    return (struct routine_kernel){"multiply_cells", blocks, CELL_THREADS, {rows, columns}};
}

static int list_kernels(const struct routine *routine, int64_t rows,
                        struct routine_kernel kernels[MAX_ROUTINE_KERNELS]) {
    kernels[0] = kernel_for(routine, rows);
    return 1;
}

static int64_t efficient_rows(const struct routine *routine) {
    const struct tile *tile = tile_of(routine);
    int64_t unit = tile && routine->sizes[MATRIX_ROUTE] == ROUTE_ROWS ? tile->rows : 1;
    // Every chunk reads all of b, and the CPU packs it, so two rows of tiles are the least.
    int64_t least = unit > 1 ? 2 * unit : 1;
    return max_int64(tiling_rows_to_fill_gpu(routine, unit, kernel_for(routine, unit).blocks),
                     least);
}

static struct routine_input input_by_steps(int64_t step) {
    return (struct routine_input){.whole = step == 0, .step = step, .high = step};
}

static const struct routine_type matrix_type = {.name = "matrix product",
                                                .scratch_bytes = scratch_bytes,
                                                .run = run,
                                                .write_source = write_source,
                                                .list_kernels = list_kernels};

bool matrix_is_product(const struct routine *routine) {
    return routine->type == &matrix_type;
}

struct routine matrix_routine(struct matrix_product product, enum dtype dtype) {
    struct routine routine = {.type = &matrix_type, .operand = dtype, .result = dtype};
    int64_t blocks = count_blocks(product.terms), a_step = 0, b_step = 0;
    switch (product.route) {
    case ROUTE_ROWS:
        routine.rows = product.rows;
        routine.row_elements = blocks * product.columns;
        a_step = product.terms;
        break;
    case ROUTE_STACK:
        routine.rows = product.matrices;
        routine.row_elements = product.rows * blocks * product.columns;
        a_step = product.a_shared ? 0 : product.rows * product.terms;
        b_step = product.terms * product.columns;
        break;
    case ROUTE_BLOCKS:
        routine.rows = blocks;
        routine.row_elements = product.rows * product.columns;
        a_step = BLOCK_TERMS * product.rows;
        b_step = BLOCK_TERMS * product.columns;
        break;
    }
    routine.inputs[0] = input_by_steps(a_step);
    routine.inputs[1] = input_by_steps(b_step);
    routine.sizes[MATRIX_ROUTE] = product.route;
    routine.sizes[MATRIX_ROWS] = product.rows;
    routine.sizes[MATRIX_COLUMNS] = product.columns;
    routine.sizes[MATRIX_TERMS] = product.terms;
    routine.sizes[MATRIX_B_TRANSPOSED] = product.b_transposed;
    routine.sizes[MATRIX_A_STEP] = a_step;
    routine.sizes[MATRIX_B_STEP] = b_step;
    routine.efficient_rows = efficient_rows(&routine);
    return routine;
}
