// This header gives the sizes of a packed block (kernels/selection/pack.h) to host and device.
#ifndef GPUBATCH_KERNELS_SELECTION_PACK_SIZES_H
#define GPUBATCH_KERNELS_SELECTION_PACK_SIZES_H

#define MAX_BLOCK_ITEMS 2048
#define PACK_THREADS 256
// A block of threads writes this many elements. Only a packed block of one large item has more.
#define PACK_SEGMENT 16384
// A block ends with two uint64, its count and a zero: a whole number of elements of any type.
#define COUNT_BYTES 16

// These index the routine's `sizes`.
enum {
    PACK_ITEMS,
    PACK_ITEM_ELEMENTS,
    PACK_BLOCK_ITEMS,
};

#endif
