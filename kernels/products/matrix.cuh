// These kernels multiply matrices for kernels/products/matrix.c, which defines ELEMENT, SUFFIX and
// perhaps a tile.
#include "kernels/products/matrix_pieces.h"

typedef ELEMENT T;
#include "kernels/products/chain_template.h"

#ifndef TILE_ROWS

// Each thread computes one cell. A piece has stage[0] rows and stage[1] columns.
extern "C" __global__ void multiply_cells(const routine_call call) {
    int64_t cell = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    int64_t line = cell / call.stage[1], column = cell - line * call.stage[1];
    int64_t index = line / call.stage[0], row = line - index * call.stage[0];
    if (index >= count_pieces(call.sizes, call.rows))
        return;
    piece part = piece_of(&call, index);
    const T *a = (const T *)call.inputs[0] + part.a.start + row * part.a.line_step;
    const T *b = (const T *)call.inputs[1] + part.b.start + column * part.b.line_step;
    ((T *)call.output)[part.result_start + row * part.result_step + column] =
        chain(a, part.a.term_step, b, part.b.term_step, part.terms);
}

#else

#include "kernels/products/tile.cuh"

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    multiply_tiles(const routine_call call) {
    tile own(call);
    int64_t step = own.part.result_step;
    multiply_tile(call, own).store((T *)call.output + own.part.result_start + own.first_row * step +
                                       own.first_column,
                                   step, clamp_count(own.part.rows - own.first_row, TILE_ROWS),
                                   clamp_count(own.part.columns - own.first_column, TILE_COLUMNS));
}

#endif
