// What the host and the device know of a packed block (kernels/selection/pack.h).
#ifndef GPUBATCH_KERNELS_SELECTION_PACK_SIZES_H
#define GPUBATCH_KERNELS_SELECTION_PACK_SIZES_H

#define MAX_BLOCK_ITEMS 2048
#define PACK_THREADS 256
// Elements that a block of threads writes. Only a block of one large item has more.
#define PACK_SEGMENT 16384
// A block ends with two uint64, its count and a zero: a whole number of elements of any type.
#define COUNT_BYTES 16

// The routine's sizes.
enum {
    PACK_ITEMS,
    PACK_ITEM_ELEMENTS,
    PACK_BLOCK_ITEMS,
};

#endif
