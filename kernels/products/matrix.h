// This routine computes `a @ b`. It gives the result of each block of terms; see
// kernels/products/terms.h, which also maps this folder.
#ifndef GPUBATCH_KERNELS_PRODUCTS_MATRIX_H
#define GPUBATCH_KERNELS_PRODUCTS_MATRIX_H

#include "kernels/products/matrix_pieces.h"
#include "kernels/routine.h"

// This describes a product, none of whose lengths is zero.
struct matrix_product {
    enum matrix_route route;
    int64_t rows, columns, terms;
    bool b_transposed; // b is stored as (columns, terms); never with ROUTE_BLOCKS
    // Only ROUTE_STACK uses the next two.
    int64_t matrices;
    bool a_shared; // one matrix of a serves the whole stack
};

struct routine matrix_routine(struct matrix_product product, enum dtype dtype);
bool matrix_is_product(const struct routine *routine);

#endif
