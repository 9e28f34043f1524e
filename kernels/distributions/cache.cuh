// This cache gathers a thread block's additions to sum states in shared memory. Any number of cells
// share a fixed number of slots: the first word to ask for a slot keeps it, and others go to global
// memory. Real data puts most elements in a few cells, and those ask first.
#ifndef GPUBATCH_KERNELS_DISTRIBUTIONS_CACHE_CUH
#define GPUBATCH_KERNELS_DISTRIBUTIONS_CACHE_CUH

#include "kernels/distributions/cells.h"
#include "kernels/reduce/partial.cuh"

#define CACHE_SLOTS 4096

// A slot's word is an index into the states. Word 0 holds flags, so it can mark a free slot.
// Counts need no upper halves: a chunk has fewer than 2^32 elements.
template <bool WIDE> struct word_cache {
    uint32_t words[CACHE_SLOTS], lower[CACHE_SLOTS], upper[WIDE ? CACHE_SLOTS : 1];

    // All threads of the block must call `clear` first and `flush` last.
    METHOD void clear() {
        for (uint32_t slot = threadIdx.x; slot < CACHE_SLOTS; slot += blockDim.x) {
            words[slot] = lower[slot] = 0;
            if (WIDE)
                upper[slot] = 0;
        }
        __syncthreads();
    }

    // Adds to a word of the states. A word must always come with the same hash.
    METHOD void add(uint64_t *states, uint32_t word, uint32_t hash, uint64_t value) {
        uint32_t slot = hash % CACHE_SLOTS, owner = *(volatile uint32_t *)&words[slot];
        if (owner == 0)
            owner = atomicCAS(&words[slot], 0u, word);
        if (owner != 0 && owner != word) {
            add_word(&states[word], value);
            return;
        }
        // Shared memory adds 32 bits natively, but 64 only in a loop of compare-and-swap.
        uint32_t before = atomicAdd(&lower[slot], (uint32_t)value);
        uint32_t above = (uint32_t)(value >> 32) + (before + (uint32_t)value < before);
        if (WIDE && above)
            atomicAdd(&upper[slot], above);
    }

    METHOD void count(uint64_t *states, int32_t cell) {
        if (cell != NO_CELL)
            add(states, (uint32_t)count_word(cell), (uint32_t)cell, 1);
    }

    METHOD void flush(uint64_t *states) {
        __syncthreads();
        for (uint32_t slot = threadIdx.x; slot < CACHE_SLOTS; slot += blockDim.x)
            add_word(&states[words[slot]], (WIDE ? (uint64_t)upper[slot] << 32 : 0) | lower[slot]);
    }
};

PORTABLE int64_t grid_thread() {
    return (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
}

PORTABLE int64_t grid_threads() {
    return (int64_t)gridDim.x * blockDim.x;
}

#endif
