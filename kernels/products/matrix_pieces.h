// These functions cut a call of a matrix product (kernels/products/matrix.h) into pieces, on host
// and device. A piece is the product of two matrices over one block of terms.
#ifndef GPUBATCH_KERNELS_PRODUCTS_MATRIX_PIECES_H
#define GPUBATCH_KERNELS_PRODUCTS_MATRIX_PIECES_H

#include "kernels/products/terms.h"

// A route says what streams. Each multiplies (rows, terms) by (terms, columns).
enum matrix_route {
    // The routine's rows are those of a, and b is whole. The result is (rows, blocks, columns).
    ROUTE_ROWS,
    // The routine's rows are pairs of matrices. The result is (matrices, rows, blocks, columns).
    ROUTE_STACK,
    // The routine's rows are the blocks, and a is stored as (terms, rows). The result is (blocks,
    // rows, columns).
    ROUTE_BLOCKS,
};

// These index the routine's `sizes`.
enum {
    MATRIX_ROUTE,
    MATRIX_ROWS,
    MATRIX_COLUMNS,
    MATRIX_TERMS,
    MATRIX_B_TRANSPOSED,
    // A step is the elements from one row of the routine to the next, or 0 for an input that is
    // whole.
    MATRIX_A_STEP,
    MATRIX_B_STEP,
};

// A line is a row of a or a column of b. Its term t is the input's element
// start + line * line_step + t * term_step. One of the steps is 1.
struct factor {
    int64_t start, line_step, term_step;
};

struct piece {
    struct factor a, b;
    int64_t rows, columns;
    int terms;
    int64_t result_start, result_step; // the first result's index, and the step between rows
};

// Returns how many rows each piece has, when the routine is asked for `rows` of its own rows.
PORTABLE int64_t rows_of_pieces(const int64_t sizes[], int64_t rows) {
    return sizes[MATRIX_ROUTE] == ROUTE_ROWS ? rows : sizes[MATRIX_ROWS];
}

PORTABLE int64_t count_pieces(const int64_t sizes[], int64_t rows) {
    if (sizes[MATRIX_ROUTE] == ROUTE_BLOCKS)
        return rows;
    return count_blocks(sizes[MATRIX_TERMS]) * (sizes[MATRIX_ROUTE] == ROUTE_STACK ? rows : 1);
}

PORTABLE struct piece piece_of(const struct routine_call *call, int64_t index) {
    const int64_t *sizes = call->sizes;
    int64_t terms = sizes[MATRIX_TERMS], blocks = count_blocks(terms), block = 0;
    struct piece piece;
    piece.rows = rows_of_pieces(sizes, call->rows);
    piece.columns = sizes[MATRIX_COLUMNS];
    piece.a.start = -call->input_first[0];
    piece.b.start = -call->input_first[1];
    piece.b.line_step = sizes[MATRIX_B_TRANSPOSED] ? terms : 1;
    piece.b.term_step = sizes[MATRIX_B_TRANSPOSED] ? 1 : piece.columns;
    if (sizes[MATRIX_ROUTE] == ROUTE_BLOCKS) {
        block = call->first_row + index;
        piece.a.line_step = 1;
        piece.a.term_step = piece.rows;
        piece.result_step = piece.columns;
        piece.result_start = index * piece.rows * piece.columns;
    } else {
        int64_t matrix = blocks == 1 ? index : index / blocks;
        block = index - matrix * blocks;
        piece.a.line_step = terms;
        piece.a.term_step = 1;
        piece.a.start += (call->first_row + matrix) * sizes[MATRIX_A_STEP];
        piece.b.start += (call->first_row + matrix) * sizes[MATRIX_B_STEP];
        piece.result_step = blocks * piece.columns;
        piece.result_start = matrix * piece.rows * piece.result_step + block * piece.columns;
    }
    piece.terms = terms_in_block(terms, block);
    piece.a.start += block * BLOCK_TERMS * piece.a.term_step;
    piece.b.start += block * BLOCK_TERMS * piece.b.term_step;
    return piece;
}

#endif
