// These functions handle one digit of a radix selection (kernels/distributions/order.h), on host
// and device.
//
// A lane's trail has a slot for each target, in order of rank: first all their prefixes (the digits
// picked so far), which therefore ascend, then their ranks among the elements with that prefix.
// A lane's counts have a histogram for each slot, of which equal prefixes use the first; or only
// one for the first digit. A histogram has a cell for each value of the digit, and a last one for
// NaNs.
#ifndef GPUBATCH_KERNELS_DISTRIBUTIONS_DIGIT_H
#define GPUBATCH_KERNELS_DISTRIBUTIONS_DIGIT_H

#include "kernels/distributions/keys.h"

struct digit_rule {
    struct key_rule key;
    int shift, bits;
    int32_t targets, values;
    bool is_first;
};

PORTABLE struct digit_rule digit_rule_of(const int64_t sizes[], struct key_rule key) {
    int shift = (int)sizes[ORDER_SHIFT], bits = (int)sizes[ORDER_BITS];
    struct digit_rule rule = {
        key, shift, bits, (int32_t)sizes[ORDER_TARGETS], 1 << bits, shift + bits == 8 * key.bytes};
    return rule;
}

// Returns the first slot whose prefix is not below `prefix`, or the last if there is none.
PORTABLE int32_t find_slot(const uint64_t *prefixes, int32_t targets, uint64_t prefix) {
    int32_t first = 0;
    for (int32_t count = targets; count > 1; count -= count / 2)
        first += prefixes[first + count / 2 - 1] < prefix ? count / 2 : 0;
    return first;
}

// Returns the cell that counts a key, or NO_CELL.
PORTABLE int32_t cell_of_key(uint64_t key, int32_t lane, const uint64_t *trail,
                             struct digit_rule rule) {
    int32_t histogram = lane;
    if (!rule.is_first) {
        const uint64_t *prefixes = trail + (int64_t)lane * 2 * rule.targets;
        uint64_t prefix = key >> (rule.shift + rule.bits);
        // One comparison, and so one predictable branch, tests both ends of the range.
        if (prefix - prefixes[0] > prefixes[rule.targets - 1] - prefixes[0])
            return NO_CELL;
        int32_t slot = find_slot(prefixes, rule.targets, prefix);
        if (prefixes[slot] != prefix)
            return NO_CELL;
        histogram = lane * rule.targets + slot;
    }
    int32_t value = (int32_t)(key >> rule.shift & (uint64_t)(rule.values - 1));
    return histogram * (rule.values + 1) + (is_nan_key(key, rule.key) ? rule.values : value);
}

// A search is what one target of one lane looks for.
struct search {
    const int64_t *histogram;
    uint64_t prefix;
    int64_t rank;
    int32_t slot;
};

// Finds a target's histogram, prefix and rank. `row` counts from the call's first.
PORTABLE struct search begin_search(const struct routine_call *call, int64_t row, int32_t target,
                                    struct digit_rule rule) {
    const int64_t *ranks = (const int64_t *)call->inputs[1];
    int64_t lane = call->first_row + row, histogram = lane;
    struct search search = {(const int64_t *)call->inputs[0], 0, ranks[target], 0};
    for (int32_t other = 0; other < rule.targets; other++)
        search.slot += ranks[other] < search.rank + (other < target);
    if (!rule.is_first) {
        const uint64_t *trail = (const uint64_t *)call->inputs[2] + lane * 2 * rule.targets;
        search.prefix = trail[search.slot];
        search.rank = (int64_t)trail[rule.targets + search.slot];
        histogram = lane * rule.targets + find_slot(trail, rule.targets, search.prefix);
    }
    search.histogram += histogram * (rule.values + 1);
    return search;
}

// A search finds the histogram's value that holds a rank, and the rank among that value's elements.
struct found {
    int32_t value;
    int64_t rank;
};

// Writes the next trail, or after the last digit the result. A lane with a NaN follows the NaN's
// key instead, to its end.
PORTABLE void end_search(const struct routine_call *call, int64_t row, int32_t target,
                         struct digit_rule rule, struct search search, struct found found) {
    int32_t value = search.histogram[rule.values] ? rule.values - 1 : found.value;
    uint64_t prefix = search.prefix << rule.bits | (uint64_t)value;
    if (rule.shift == 0) {
        store_key(call->output, row * rule.targets + target, prefix, rule.key);
        return;
    }
    uint64_t *trail = (uint64_t *)call->output + row * 2 * rule.targets;
    trail[search.slot] = prefix;
    trail[rule.targets + search.slot] = (uint64_t)found.rank;
}

#endif
