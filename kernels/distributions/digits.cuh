// These kernels count and pick digits for kernels/distributions/digits.c, which defines RULE.
#include "kernels/distributions/cache.cuh"
#include "kernels/distributions/find.cuh"

PORTABLE void count_keys(const routine_call &call, bool one_lane) {
    __shared__ word_cache<false> cache;
    cache.clear();
    uint64_t *states = (uint64_t *)call.output;
    const digit_rule rule = digit_rule_of(call.sizes, RULE);
    int64_t row = call.sizes[ORDER_ROW], inner = call.sizes[ORDER_INNER];
    int64_t slab = call.sizes[ORDER_REDUCED] * inner;
    const void *elements = first_element(&call, 0, row, rule.key.bytes);
    for (int64_t i = grid_thread(); i < call.rows * row; i += grid_threads()) {
        int64_t flat = call.first_row * row + i;
        int32_t lane = one_lane ? 0 : (int32_t)(flat / slab * inner + flat % inner);
        cache.count(states, cell_of_key(key_at(elements, i, rule.key), lane,
                                        (const uint64_t *)call.inputs[1], rule));
    }
    cache.flush(states);
}

extern "C" __global__ void count_one_lane(const routine_call call) {
    count_keys(call, true);
}

extern "C" __global__ void count_lanes(const routine_call call) {
    count_keys(call, false);
}

// Each thread block serves one target of one lane.
extern "C" __global__ void pick_digit(const routine_call call) {
    const digit_rule rule = digit_rule_of(call.sizes, RULE);
    int64_t row = blockIdx.x / (uint32_t)rule.targets;
    int32_t target = (int32_t)(blockIdx.x % (uint32_t)rule.targets);
    search search = begin_search(&call, row, target, rule);
    found found = find_rank(search.histogram, rule.values, search.rank);
    if (threadIdx.x == 0)
        end_search(&call, row, target, rule, search, found);
}
