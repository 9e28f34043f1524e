// These kernels count or weigh elements for tally_routine (kernels/distributions/tally.c), which
// defines EDGE_BYTES, WEIGHT_BYTES and TOTAL_BYTES.
#include "kernels/distributions/bins.h"
#include "kernels/distributions/cache.cuh"

#if WEIGHT_BYTES == 0

extern "C" __global__ void count_elements(const routine_call call) {
    __shared__ word_cache<false> cache;
    cache.clear();
    uint64_t *states = (uint64_t *)call.output;
    const binning binning = binning_of(&call, EDGE_BYTES);
    int64_t count = call.rows * call.sizes[TALLY_ROW];
    for (int64_t i = grid_thread(); i < count; i += grid_threads())
        cache.count(states, bin_at(&binning, i));
    cache.flush(states);
}

#else

// Weights of like size touch at most this many limbs of a cell.
#define BUSY_LIMBS 5

PORTABLE void add_weight(word_cache<true> &cache, uint64_t *states, uint32_t cell, double weight) {
    sum_layout layout = layout_of_sum(WIDE_FLOAT, TOTAL_BYTES, false);
    uint32_t first_word = cell * (uint32_t)layout.words;
    add_flags(&states[first_word], flags_of(weight));
    if (flags_of(weight) || weight == 0)
        return;
    deposit deposit = deposit_of_float(weight, layout.lowest);
    UNROLL
    for (int i = 0; i < 3; i++) {
        uint32_t limb = (uint32_t)(deposit.word + i);
        if (deposit.digits[i])
            cache.add(states, first_word + limb, cell * BUSY_LIMBS + limb, deposit.digits[i]);
    }
}

// Each thread takes one weight at a time. Division is several times faster in 32 bits.
extern "C" __global__ void weigh_elements(const routine_call call) {
    __shared__ word_cache<true> cache;
    cache.clear();
    uint64_t *states = (uint64_t *)call.output;
    const binning binning = binning_of(&call, EDGE_BYTES);
    int64_t row = call.sizes[TALLY_ROW] * call.sizes[TALLY_WIDTH];
    const void *weights = first_element(&call, 1, row, WEIGHT_BYTES);
    uint32_t width = (uint32_t)call.sizes[TALLY_WIDTH];
    for (int64_t i = grid_thread(); i < call.rows * row; i += grid_threads()) {
        int64_t element = i >> 32 ? i / width : (uint32_t)i / width;
        int32_t bin = bin_at(&binning, element);
        if (bin != NO_CELL)
            add_weight(cache, states, (uint32_t)((bin - element) * width + i),
                       float_at(weights, i, WEIGHT_BYTES));
    }
    cache.flush(states);
}

#endif
