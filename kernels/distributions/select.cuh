// These kernels select within rows for kernels/distributions/select.c, which defines RULE.
#include "kernels/distributions/find.cuh"

#define DIGIT_BITS 8
#define DIGIT_VALUES (1 << DIGIT_BITS)

PORTABLE const void *row_start(const routine_call &call, int64_t row) {
    int64_t length = call.sizes[ORDER_REDUCED];
    return (const char *)first_element(&call, 0, length, RULE.bytes) + row * length * RULE.bytes;
}

// Each thread takes one element, finds its rank by comparing, and answers the targets that have it.
extern "C" __global__ void select_short(const routine_call call) {
    int64_t thread = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    int length = (int)call.sizes[ORDER_REDUCED], targets = (int)call.sizes[ORDER_TARGETS];
    int64_t row = thread / length;
    if (row >= call.rows)
        return;
    const void *elements = row_start(call, row);
    int own = (int)(thread - row * length), rank = 0;
    uint64_t key = key_at(elements, own, RULE);
    bool has_nan = false;
    for (int i = 0; i < length; i++) {
        uint64_t other = key_at(elements, i, RULE);
        rank += other < key || (other == key && i < own);
        has_nan |= is_nan_key(other, RULE);
    }
    for (int target = 0; target < targets; target++)
        if (((const int64_t *)call.inputs[1])[target] == rank)
            store_key(call.output, row * targets + target, has_nan ? largest_key(RULE) : key, RULE);
}

// Each thread block serves one target of one row, by a radix selection, which finds the row in the
// cache after one read.
extern "C" __global__ void select_long(const routine_call call) {
    __shared__ uint32_t histogram[DIGIT_VALUES];
    uint32_t targets = (uint32_t)call.sizes[ORDER_TARGETS];
    const void *elements = row_start(call, blockIdx.x / targets);
    uint32_t rank = (uint32_t)((const int64_t *)call.inputs[1])[blockIdx.x % targets];
    uint64_t prefix = 0;
    bool has_nan = false;
    for (int shift = 8 * RULE.bytes - DIGIT_BITS; shift >= 0; shift -= DIGIT_BITS) {
        for (uint32_t value = threadIdx.x; value < DIGIT_VALUES; value += blockDim.x)
            histogram[value] = 0;
        __syncthreads();
        for (int64_t i = threadIdx.x; i < call.sizes[ORDER_REDUCED]; i += blockDim.x) {
            uint64_t key = key_at(elements, i, RULE);
            has_nan |= is_nan_key(key, RULE);
            if (key >> shift >> DIGIT_BITS == prefix)
                atomicAdd(&histogram[(key >> shift) % DIGIT_VALUES], 1u);
        }
        __syncthreads();
        found found = find_rank<uint32_t>(histogram, DIGIT_VALUES, rank);
        prefix = prefix << DIGIT_BITS | (uint64_t)found.value;
        rank = (uint32_t)found.rank;
    }
    has_nan = __syncthreads_or(has_nan);
    if (threadIdx.x == 0)
        store_key(call.output, blockIdx.x, has_nan ? largest_key(RULE) : prefix, RULE);
}
