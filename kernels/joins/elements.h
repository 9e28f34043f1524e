// This header treats elements as plain bytes, for routines that only move them and so keep a NaN's
// bits.
#ifndef GPUBATCH_KERNELS_JOINS_ELEMENTS_H
#define GPUBATCH_KERNELS_JOINS_ELEMENTS_H

#include "kernels/portable.h"

#ifdef __CUDACC_RTC__

// The routine's source defines ELEMENT_BYTES.
#if ELEMENT_BYTES == 1
typedef uint8_t raw_element;
#elif ELEMENT_BYTES == 2
typedef uint16_t raw_element;
#elif ELEMENT_BYTES == 4
typedef uint32_t raw_element;
#elif ELEMENT_BYTES == 8
typedef uint64_t raw_element;
#else
struct raw_element {
    uint64_t lower, upper;
};
#endif

#else

// Copies as memcpy does, but the size of one element costs a load and a store instead of a call.
PORTABLE void copy_bytes(char *to, const char *from, size_t bytes) {
    if (bytes == 4)
        memcpy(to, from, 4);
    else if (bytes == 8)
        memcpy(to, from, 8);
    else if (bytes == 1)
        memcpy(to, from, 1);
    else if (bytes == 2)
        memcpy(to, from, 2);
    else if (bytes == 16)
        memcpy(to, from, 16);
    else
        memcpy(to, from, bytes);
}

#endif

// A block of threads writes a tile of consecutive elements, a warp's next to each other.
#define COPY_THREADS 256
#define COPY_TILE 1024

#endif
