// This header defines the arithmetic of `@` and `convolve`, for host and device. A sum of products
// is cut into blocks of consecutive terms, and each block is one chain of fused multiply-adds,
// ascending from +0. The routines here give the result of every block; the graph adds those as
// `sum` does.
//
// A block's result is settled: a NaN is canonical and a zero is +0, as after a sum. So a term that
// is exactly zero changes nothing, and padding is safe wherever it cannot meet an infinity or NaN.
//
// Elements are float32, float64, uint32 or uint64. The last two wrap, and serve all integers.
//
// The files of this folder, with the three routines first:
//   matrix.h, .c, .cuh        `a @ b`: the routine, its choice of tile, and its kernels
//     matrix_pieces.h         where each product of two matrices lies, on host and device
//     matrix_template.h       the CPU's loops
//     tiling.h, .c, tile.cuh  the shapes of tiles, and how a thread block multiplies one
//   convolution.h, .c, .cuh   `convolve`: the routine and its kernels
//     convolution_runs.h      where each run of results lies, on host and device
//     window_template.h       one result, on host and device
//     convolution_template.h  the CPU's loops
//   shortlist.h, .c, .cuh     topk of `a @ b.T` without the product: two routines and their kernels
//     groups.h                where each group of columns lies, on host and device
//     shortlist_loops.h       the CPU's loops
//   chain_template.h          one block's chain of multiply-adds, on host and device
//   loops.h                   the table of the CPU's loops. loops_simd.c builds it for each
//                             instruction set, and includes loops_template.h for each type
#ifndef GPUBATCH_KERNELS_PRODUCTS_TERMS_H
#define GPUBATCH_KERNELS_PRODUCTS_TERMS_H

#include "kernels/reduce/rounding.h"
#include "kernels/routine_call.h"

#define BLOCK_TERMS 4096

PORTABLE int64_t count_blocks(int64_t terms) {
    return (terms + BLOCK_TERMS - 1) / BLOCK_TERMS;
}

PORTABLE int terms_in_block(int64_t terms, int64_t block) {
    int64_t left = terms - block * BLOCK_TERMS;
    return left < BLOCK_TERMS ? (int)left : BLOCK_TERMS;
}

// Returns `count`, held between 0 and `most`.
PORTABLE int clamp_count(int64_t count, int most) {
    return count < 0 ? 0 : count < most ? (int)count : most;
}

PORTABLE float multiply_add_f32(float a, float b, float sum) {
    return fmaf(a, b, sum);
}

PORTABLE double multiply_add_f64(double a, double b, double sum) {
    return fma(a, b, sum);
}

PORTABLE uint32_t multiply_add_u32(uint32_t a, uint32_t b, uint32_t sum) {
    return a * b + sum;
}

PORTABLE uint64_t multiply_add_u64(uint64_t a, uint64_t b, uint64_t sum) {
    return a * b + sum;
}

// Makes a NaN canonical and a zero +0. It works in integers, since a compiler may take one NaN for
// another.
PORTABLE float settle_f32(float sum) {
    uint32_t bits = bits_of_f32(sum), size = bits << 1 >> 1;
    return from_bits_f32(size > (uint32_t)infinity_bits(4) ? (uint32_t)nan_bits(4)
                         : size                            ? bits
                                                           : 0);
}

PORTABLE double settle_f64(double sum) {
    uint64_t bits = bits_of_f64(sum), size = bits & ~SIGN_BIT;
    return from_bits_f64(size > infinity_bits(8) ? nan_bits(8) : size ? bits : 0);
}

PORTABLE uint32_t settle_u32(uint32_t sum) {
    return sum;
}

PORTABLE uint64_t settle_u64(uint64_t sum) {
    return sum;
}

#endif
