#include "kernels/products/tiling.h"

#include "base/shape.h"
#include "kernels/products/matrix_pieces.h"

// An H100 holds 264 of the largest tiles at once.
#define WANTED_TILES 256
// Filling the GPU is not worth chunks with more data than this: other streams fill it too.
#define MOST_EFFICIENT_BYTES (16 << 20)

void tiling_write_source(const struct routine *routine, const struct tile *tile,
                         struct text *source) {
    text_format(source,
                "#define TILE_ROWS %d\n#define TILE_COLUMNS %d\n"
                "#define THREAD_ROWS %d\n#define THREAD_COLUMNS %d\n#define DEPTH %d\n"
                "#define A_ALONG_TERMS %d\n#define B_ALONG_TERMS %d\n",
                tile->rows, tile->columns, tile->thread_rows, tile->thread_columns,
                tile->depth_bytes / (int)dtypes[routine->operand].size,
                routine->sizes[MATRIX_ROUTE] != ROUTE_BLOCKS,
                (int)routine->sizes[MATRIX_B_TRANSPOSED]);
}

struct routine_kernel tiling_kernel(const struct routine *routine, const struct tile *tile,
                                    const char *name, int64_t rows) {
    int64_t down = divide_up(rows_of_pieces(routine->sizes, rows), tile->rows);
    int64_t across = divide_up(routine->sizes[MATRIX_COLUMNS], tile->columns);
    int threads = tile->rows / tile->thread_rows * (tile->columns / tile->thread_columns);
    return (struct routine_kernel){
        name, count_pieces(routine->sizes, rows) * down * across, threads, {down, across}};
}

int64_t tiling_rows_to_fill_gpu(const struct routine *routine, int64_t unit, int64_t blocks) {
    int64_t elements = routine->inputs[0].step + routine->inputs[1].step + routine->row_elements;
    int64_t affordable =
        MOST_EFFICIENT_BYTES / (int64_t)dtypes[routine->operand].size / unit / elements;
    return unit * max_int64(min_int64(divide_up(WANTED_TILES, blocks), affordable), 1);
}
