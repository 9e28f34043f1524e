// These kernels compute argtopk for a k that is small beside the block. A warp holds the best
// elements so far in its registers, sorted, and reads on; few elements beat the last of them. The
// includer defines WORD and SLOTS, the elements that a lane holds.
#include "kernels/ordering/blocks.h"

#define NAME(name) name
#include "kernels/ordering/key_template.h"

// A lane has this many loads in flight, to cover the memory's latency.
#define LOADS 8

PORTABLE int own_lane() {
    return threadIdx.x % WARP_SIZE;
}

PORTABLE int64_t own_warp() {
    return (int64_t)blockIdx.x * (ORDER_THREADS / WARP_SIZE) + threadIdx.x / WARP_SIZE;
}

// The leaders are a warp's best elements so far. All lanes call every function together. Equal keys
// must be offered in the order of their positions.
struct leaders {
    WORD keys[SLOTS]; // a lane holds the ranks from lane * SLOTS on
    int positions[SLOTS];
    // The fields below are the same in all lanes. The capacity is k, rounded up to whole lanes.
    int count, capacity;
    WORD last_key;

    METHOD leaders(int k)
        : keys(), positions(), count(0), capacity((k + SLOTS - 1) / SLOTS * SLOTS), last_key(0) {
    }

    METHOD bool admits(WORD key) const {
        return count < capacity || key > last_key;
    }

    METHOD void insert(WORD key, int position) {
        WORD lower_lane_key = (WORD)__shfl_up_sync(ALL_LANES, +keys[SLOTS - 1], 1);
        int lower_lane_position = __shfl_up_sync(ALL_LANES, positions[SLOTS - 1], 1);
        UNROLL
        for (int slot = SLOTS - 1; slot >= 0; slot--) {
            int rank = own_lane() * SLOTS + slot, before = slot > 0 ? slot - 1 : 0;
            WORD key_before = slot > 0 ? keys[before] : lower_lane_key;
            int position_before = slot > 0 ? positions[before] : lower_lane_position;
            bool shifts = rank > 0 && (rank > count || key > key_before);
            bool yields = rank >= count || key > keys[slot];
            keys[slot] = shifts ? key_before : yields ? key : keys[slot];
            positions[slot] = shifts ? position_before : yields ? position : positions[slot];
        }
        count += count < capacity;
        last_key = (WORD)__shfl_sync(ALL_LANES, +keys[SLOTS - 1], capacity / SLOTS - 1);
    }

    // Offers an element from each lane that has one.
    METHOD void offer(bool present, WORD key, int position) {
        unsigned waiting = __ballot_sync(ALL_LANES, present && admits(key));
        while (waiting) {
            int lane = __ffs(waiting) - 1;
            WORD offered = (WORD)__shfl_sync(ALL_LANES, +key, lane);
            insert(offered, __shfl_sync(ALL_LANES, position, lane));
            waiting &= (waiting - 1) & __ballot_sync(ALL_LANES, admits(key));
        }
    }

    template <class Index> METHOD void store(Index *list, int k, Index offset) {
        UNROLL
        for (int slot = 0; slot < SLOTS; slot++)
            if (own_lane() * SLOTS + slot < k)
                list[own_lane() * SLOTS + slot] = offset + positions[slot];
    }
};

// A warp takes one of a block's stage[0] pieces. They have stage[1] elements; the last has the
// rest.
extern "C" __global__ void __launch_bounds__(ORDER_THREADS) filter_pieces(const routine_call call) {
    int64_t pieces = call.stage[0], index = own_warp() / pieces, piece = own_warp() % pieces;
    if (index >= call.rows)
        return;
    key_rule rule = rule_of(&call);
    block block = block_at(&call, index);
    const WORD *elements = (const WORD *)call.inputs[0] + block.start;
    int k = (int)call.sizes[ORDER_KEPT], begin = (int)(piece * call.stage[1]);
    int end = piece == pieces - 1 ? (int)block.length : begin + (int)call.stage[1];
    leaders best(k);
    for (int first = begin; first < end; first += WARP_SIZE * LOADS) {
        WORD codes[LOADS], largest = 0;
        UNROLL
        for (int i = 0; i < LOADS; i++) {
            codes[i] = encode(rule, elements[min(first + WARP_SIZE * i + own_lane(), end - 1)]);
            largest = codes[i] > largest ? codes[i] : largest;
        }
        if (!__any_sync(ALL_LANES, best.admits(key_of_code(rule, largest))))
            continue;
        UNROLL
        for (int i = 0; i < LOADS; i++) {
            int position = first + WARP_SIZE * i + own_lane();
            best.offer(position < end, key_of_code(rule, codes[i]), position);
        }
    }
    if (pieces == 1)
        best.store((int64_t *)call.output + index * k, k, block.offset);
    else
        best.store((int *)call.scratch + own_warp() * k, k, 0);
}

// A warp takes the winners of a block's stage[0] pieces.
extern "C" __global__ void __launch_bounds__(ORDER_THREADS)
    filter_winners(const routine_call call) {
    int64_t index = own_warp();
    if (index >= call.rows)
        return;
    key_rule rule = rule_of(&call);
    block block = block_at(&call, index);
    const WORD *elements = (const WORD *)call.inputs[0] + block.start;
    int k = (int)call.sizes[ORDER_KEPT], count = (int)call.stage[0] * k;
    const int *winners = (const int *)call.scratch + index * count;
    leaders best(k);
    for (int first = 0; first < count; first += WARP_SIZE * LOADS) {
        int positions[LOADS];
        WORD keys[LOADS];
        UNROLL
        for (int i = 0; i < LOADS; i++) {
            positions[i] = winners[min(first + WARP_SIZE * i + own_lane(), count - 1)];
            keys[i] = key_of(rule, elements[positions[i]]);
        }
        UNROLL
        for (int i = 0; i < LOADS; i++)
            best.offer(first + WARP_SIZE * i + own_lane() < count, keys[i], positions[i]);
    }
    best.store((int64_t *)call.output + index * k, k, block.offset);
}
