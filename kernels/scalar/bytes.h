// These functions reverse the order of bytes. Compilers turn these shifts into one swap or shuffle
// instruction.
#ifndef GPUBATCH_KERNELS_SCALAR_BYTES_H
#define GPUBATCH_KERNELS_SCALAR_BYTES_H

#include "kernels/portable.h"

PORTABLE uint8_t reverse_bytes_8(uint8_t word) {
    return word;
}

PORTABLE uint16_t reverse_bytes_16(uint16_t word) {
    return (uint16_t)(word << 8 | word >> 8);
}

PORTABLE uint32_t reverse_bytes_32(uint32_t word) {
    return word << 24 | (word & 0xff00) << 8 | (word >> 8 & 0xff00) | word >> 24;
}

PORTABLE uint64_t reverse_bytes_64(uint64_t word) {
    return (uint64_t)reverse_bytes_32((uint32_t)word) << 32 |
           reverse_bytes_32((uint32_t)(word >> 32));
}

#endif
