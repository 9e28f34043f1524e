// This routine packs what a mask keeps, on its way to an output. The mask has one truth value per
// item, and an item is any number of elements. Items are cut into blocks of a fixed length, so the
// result has a fixed size: each block is its kept items in order, then zeros, then their count.
//
// The files of this folder:
//   pack.h, .c, .cuh       this routine and its kernel; pack_sizes.h has a block's sizes
//   positions.h, .c, .cuh  the positions that argwhere selects from
#ifndef GPUBATCH_KERNELS_SELECTION_PACK_H
#define GPUBATCH_KERNELS_SELECTION_PACK_H

#include "kernels/routine.h"

// Returns the routine, whose rows are the blocks. Input 0 is the mask; input 1, unless items are
// empty, holds the items.
struct routine pack_routine(enum dtype dtype, int64_t items, int64_t item_elements);

// Returns how many items a block of the routine's result has kept, but never more than it holds: a
// block is written before it is validated, and a faulty device must not lead the writer out of
// bounds.
int64_t pack_count(const struct routine *routine, const void *block);

#endif
