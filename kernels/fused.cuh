// Generated kernels call these functions to load, store and generate elements. A thread takes LANES
// consecutive elements at a time: four make one 16-byte access of float32 and share a block of
// random bits.
#ifndef GPUBATCH_KERNELS_FUSED_CUH
#define GPUBATCH_KERNELS_FUSED_CUH

#include "kernels/portable.h"

template <class T, int LANES>
struct alignas(sizeof(T) * LANES < 16 ? sizeof(T) * LANES : 16) lanes {
    T of[LANES];
};

// A fused kernel takes this one argument: the range of flat elements to compute, then pointers and
// constants.
template <int WORDS> struct fused_arguments {
    int64_t first, count;
    int64_t stride; // elements that the grid takes at a time; threads past it have none
    uint64_t words[WORDS];
};

template <class T> PORTABLE T constant_from(uint64_t lower, uint64_t upper) {
    uint64_t words[2] = {lower, upper};
    T value;
    memcpy(&value, words, sizeof value);
    return value;
}

// Loads `live` consecutive elements. Lanes past them repeat the first, so that they compute nothing
// unusual.
template <class T, int LANES> PORTABLE lanes<T, LANES> load_lanes(const T *from, int live) {
    if (live == LANES && (uint64_t)from % alignof(lanes<T, LANES>) == 0)
        return *(const lanes<T, LANES> *)from;
    lanes<T, LANES> loaded;
    UNROLL
    for (int lane = 0; lane < LANES; lane++)
        loaded.of[lane] = from[lane < live ? lane : 0];
    return loaded;
}

template <class T, int LANES>
PORTABLE void store_lanes(T *to, const lanes<T, LANES> &values, int live) {
    if (live == LANES && (uint64_t)to % alignof(lanes<T, LANES>) == 0) {
        *(lanes<T, LANES> *)to = values;
        return;
    }
    UNROLL
    for (int lane = 0; lane < LANES; lane++)
        if (lane < live)
            to[lane] = values.of[lane];
}

template <class T, T FUNCTION(T)> PORTABLE_RARE T call_rarely(T operand) {
    return FUNCTION(operand);
}

// Applies a function whose COMMON form has no branch, and is right unless IS_RARE. With one branch
// for all lanes their steps interleave, and each float64 coefficient is fetched once.
template <class T, int LANES, T FUNCTION(T), T COMMON(T), bool IS_RARE(T)>
PORTABLE lanes<T, LANES> split_lanes(const lanes<T, LANES> &operands) {
    lanes<T, LANES> results;
    bool any_rare = false;
    UNROLL
    for (int lane = 0; lane < LANES; lane++) {
        results.of[lane] = COMMON(operands.of[lane]);
        any_rare |= IS_RARE(operands.of[lane]);
    }
    if (any_rare) {
        UNROLL
        for (int lane = 0; lane < LANES; lane++)
            results.of[lane] = call_rarely<T, FUNCTION>(operands.of[lane]);
    }
    return results;
}

template <class T> PORTABLE T pick_of_four(const T values[4], int which) {
    return which < 2 ? (which == 0 ? values[0] : values[1]) : (which == 2 ? values[2] : values[3]);
}

// Generates elements that straddle two of a generator's groups of four.
template <class T, int LANES, void GENERATE(uint64_t, uint64_t, int64_t, T *)>
PORTABLE_RARE lanes<T, LANES> generate_straddling(uint64_t seed, uint64_t largest, int64_t index) {
    T both[8];
    _Pragma("unroll 1") for (int group = 0; group < 2; group++)
        GENERATE(seed, largest, (index >> 2) + group, &both[4 * group]);
    lanes<T, LANES> made;
    for (int lane = 0; lane < LANES; lane++)
        made.of[lane] = both[(index & 3) + lane];
    return made;
}

template <class T, int LANES, void GENERATE(uint64_t, uint64_t, int64_t, T *)>
PORTABLE lanes<T, LANES> generate_lanes(uint64_t seed, uint64_t largest, int64_t index) {
    if (LANES > 1 && index & 3)
        return generate_straddling<T, LANES, GENERATE>(seed, largest, index);
    T group[4];
    GENERATE(seed, largest, index >> 2, group);
    lanes<T, LANES> made;
    UNROLL
    for (int lane = 0; lane < LANES; lane++)
        made.of[lane] = pick_of_four(group, LANES > 1 ? lane : (int)(index & 3));
    return made;
}

#endif
