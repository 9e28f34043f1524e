// These routines find the largest cells in each row of `a @ b.T`, without storing the product. Its
// columns fall into groups, and of each only the largest cell is kept. A row's k largest cells lie
// in the k groups with the largest maxima, which are then multiplied again. That holds for ties
// too, if both choices prefer the lowest index: a cell elsewhere has one before it in each of those
// groups.
#ifndef GPUBATCH_KERNELS_PRODUCTS_SHORTLIST_H
#define GPUBATCH_KERNELS_PRODUCTS_SHORTLIST_H

#include "kernels/products/groups.h"
#include "kernels/routine.h"

// Returns whether `routine` is a matrix product that the two below can stand in for, with gain.
bool shortlist_suits(const struct routine *routine, int64_t k);
// Returns the routine that gives each group's largest cell, from the product's inputs. A NaN is
// largest.
struct routine shortlist_maxima_routine(const struct routine *product);
// Returns the routine that gives the cells of the k groups that int64 input 2 names for each row.
// Past the last column they are -inf.
struct routine shortlist_cells_routine(const struct routine *product, int64_t k);

#endif
