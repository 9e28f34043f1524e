// These functions handle the shapes in which a GPU's thread blocks take a matrix product
// (kernels/products/tile.cuh).
#ifndef GPUBATCH_KERNELS_PRODUCTS_TILING_H
#define GPUBATCH_KERNELS_PRODUCTS_TILING_H

#include "kernels/routine.h"

// A tile is a thread block's part of a piece. It also gives a thread's part of that, and the bytes
// of each line that are in shared memory at a time.
struct tile {
    int rows, columns, thread_rows, thread_columns, depth_bytes;
};

// These define a tile in the device source, and give its launch. The routine has the `sizes` of
// kernels/products/matrix_pieces.h.
void tiling_write_source(const struct routine *routine, const struct tile *tile,
                         struct text *source);
struct routine_kernel tiling_kernel(const struct routine *routine, const struct tile *tile,
                                    const char *name, int64_t rows);
// Returns the multiple of `unit` rows that fills a GPU, if that many rows take `blocks` thread
// blocks.
int64_t tiling_rows_to_fill_gpu(const struct routine *routine, int64_t unit, int64_t blocks);

#endif
