// These types hold a device thread's share of a reduction state (kernels/reduce/exact.h) in
// registers. Each kind starts zeroed and has
//   add(state, value, index)  takes a widened element; rarely, it spills into the state
//   gather(state)             moves the whole warp's shares to its first lane
//   flush(state)              adds the share to the state, which other threads add to as well
//   merge(state, other, word) adds one word of another state of its kind
#ifndef GPUBATCH_KERNELS_REDUCE_PARTIAL_CUH
#define GPUBATCH_KERNELS_REDUCE_PARTIAL_CUH

#include "kernels/reduce/exact.h"

PORTABLE unsigned long long *as_atomic(uint64_t *word) {
    return (unsigned long long *)word;
}

PORTABLE void add_word(uint64_t *word, uint64_t value) {
    if (value)
        atomicAdd(as_atomic(word), (unsigned long long)value);
}

PORTABLE void add_flags(uint64_t *state, uint64_t flags) {
    if (flags)
        atomicOr(as_atomic(state), (unsigned long long)flags);
}

PORTABLE void add_shared_deposit(uint64_t *state, deposit deposit) {
    UNROLL
    for (int i = 0; i < 3; i++)
        add_word(&state[deposit.word + i], deposit.digits[i]);
}

// Takes one step of folding a warp in half, and returns the word of the lane `distance` above. The
// upper half gets zero, which is every kind's empty value, so that no share is counted twice.
PORTABLE uint64_t from_upper_half(uint64_t word, int distance) {
    uint64_t other = __shfl_down_sync(ALL_LANES, (unsigned long long)word, distance);
    return (int)threadIdx.x % WARP_SIZE < distance ? other : 0;
}

PORTABLE uint64_t wide_bits(double value) {
    return bits_of_f64(value);
}

PORTABLE uint64_t wide_bits(int64_t value) {
    return (uint64_t)value;
}

PORTABLE uint64_t wide_bits(uint64_t value) {
    return value;
}

PORTABLE_RARE void spill(uint64_t *state, double value, int lowest) {
    add_shared_deposit(state, deposit_of_float(value, lowest));
}

PORTABLE_RARE void spill_square(uint64_t *state, double value) {
    add_shared_deposit(state, deposit_of_square(value, 0));
    add_shared_deposit(state, deposit_of_square(value, 1));
}

struct expansion {
    double terms[3];

    METHOD void add(uint64_t *state, double value, int lowest) {
        double error = add_to_term(&terms[1], add_to_term(&terms[0], value));
        if (error == 0)
            return;
        error = add_to_term(&terms[2], error);
        if (error != 0)
            spill(state, error, lowest);
    }

    METHOD void gather(uint64_t *state, int lowest) {
        for (int distance = WARP_SIZE / 2; distance; distance /= 2) {
            double others[3];
            UNROLL
            for (int i = 0; i < 3; i++)
                others[i] = from_bits_f64(from_upper_half(bits_of_f64(terms[i]), distance));
            UNROLL
            for (int i = 0; i < 3; i++)
                add(state, others[i], lowest);
        }
    }

    METHOD void flush(uint64_t *state, int lowest) const {
        UNROLL
        for (int i = 0; i < 3; i++)
            if (terms[i] != 0)
                spill(state, terms[i], lowest);
    }
};

PORTABLE void merge_sum_word(uint64_t *state, const uint64_t *other, int word) {
    if (word == 0)
        add_flags(state, other[0]);
    else
        add_word(&state[word], other[word]);
}

// BYTES is the operand's size before widening. A float32's square is exact in one float64, a
// float64's takes two.
template <int BYTES, bool SQUARES> struct float_sum {
    static const int PARTS = SQUARES && BYTES == 8 ? 2 : 1;
    expansion parts[PARTS];
    uint32_t flags;

    static METHOD int lowest() {
        return layout_of_sum(WIDE_FLOAT, BYTES, SQUARES).lowest;
    }

    METHOD void add(uint64_t *state, double value, int64_t) {
        if (SQUARES ? square_fits_expansion(value) : fits_expansion(value)) {
            parts[0].add(state, SQUARES ? value * value : value, lowest());
            if (PARTS == 2)
                parts[PARTS - 1].add(state, fma(value, value, -(value * value)), lowest());
        } else if (flags_of(value)) {
            flags |= (uint32_t)flags_of(value);
        } else if (SQUARES) {
            spill_square(state, value);
        } else {
            spill(state, value, lowest());
        }
    }

    METHOD void gather(uint64_t *state) {
        UNROLL
        for (int part = 0; part < PARTS; part++)
            parts[part].gather(state, lowest());
        for (int distance = WARP_SIZE / 2; distance; distance /= 2)
            flags |= (uint32_t)from_upper_half(flags, distance);
    }

    METHOD void flush(uint64_t *state) const {
        UNROLL
        for (int part = 0; part < PARTS; part++)
            parts[part].flush(state, lowest());
        add_flags(state, flags);
    }

    static METHOD void merge(uint64_t *state, const uint64_t *other, int word) {
        merge_sum_word(state, other, word);
    }
};

template <wide_type TYPE, bool SQUARES> struct integer_sum {
    static const int DIGITS = SQUARES ? 4 : 2;
    uint64_t digits[DIGITS];

    template <class T> METHOD void add(uint64_t *, T value, int64_t) {
        UNROLL
        for (int i = 0; i < DIGITS; i++)
            digits[i] += integer_digit(wide_bits(value), TYPE, SQUARES, i);
    }

    METHOD void gather(uint64_t *) {
        for (int distance = WARP_SIZE / 2; distance; distance /= 2) {
            UNROLL
            for (int i = 0; i < DIGITS; i++)
                digits[i] += from_upper_half(digits[i], distance);
        }
    }

    // A narrow type's upper digits are zero, and are not written: its state has no limbs for them.
    METHOD void flush(uint64_t *state) const {
        UNROLL
        for (int i = 0; i < DIGITS; i++)
            add_word(state + 1 + i, digits[i]);
    }

    static METHOD void merge(uint64_t *state, const uint64_t *other, int word) {
        merge_sum_word(state, other, word);
    }
};

template <wide_type TYPE, bool SMALLEST, bool SKIP_NAN> struct extreme {
    uint64_t key;

    METHOD void offer(uint64_t other) {
        key = other > key ? other : key;
    }

    template <class T> METHOD void add(uint64_t *, T value, int64_t) {
        offer(key_of(wide_bits(value), TYPE, SMALLEST, SKIP_NAN));
    }

    METHOD void gather(uint64_t *) {
        for (int distance = WARP_SIZE / 2; distance; distance /= 2)
            offer(from_upper_half(key, distance));
    }

    METHOD void flush(uint64_t *state) const {
        atomicMax(as_atomic(state), (unsigned long long)key);
    }

    static METHOD void merge(uint64_t *state, const uint64_t *other, int) {
        atomicMax(as_atomic(state), (unsigned long long)other[0]);
    }
};

PORTABLE bool beats_state(uint64_t *state, uint64_t key, uint64_t inverted_index) {
    uint64_t best_key = atomicAdd(as_atomic(&state[0]), 0ull);
    __threadfence();
    return position_beats(key, inverted_index, best_key, atomicAdd(as_atomic(&state[1]), 0ull));
}

// No atomic covers two words, so a lock does. Only a thread that might win takes it: the pair only
// grows, and its index is written before its key and read after it, so a thread that loses to what
// it reads without the lock loses to the final pair too.
PORTABLE_RARE void offer_position(uint64_t *state, uint64_t key, uint64_t inverted_index) {
    for (bool done = false; !done;) {
        if (!beats_state(state, key, inverted_index))
            return;
        if (atomicCAS(as_atomic(&state[2]), 0ull, 1ull) == 0) {
            __threadfence();
            if (beats_state(state, key, inverted_index)) {
                atomicExch(as_atomic(&state[1]), (unsigned long long)inverted_index);
                __threadfence();
                atomicExch(as_atomic(&state[0]), (unsigned long long)key);
            }
            __threadfence();
            atomicExch(as_atomic(&state[2]), 0ull);
            done = true;
        }
    }
}

template <wide_type TYPE, bool SMALLEST> struct extreme_position {
    uint64_t key, inverted_index;

    METHOD void offer(uint64_t other_key, uint64_t other_inverted_index) {
        if (position_beats(other_key, other_inverted_index, key, inverted_index)) {
            key = other_key;
            inverted_index = other_inverted_index;
        }
    }

    template <class T> METHOD void add(uint64_t *, T value, int64_t index) {
        offer(key_of(wide_bits(value), TYPE, SMALLEST, false), ~(uint64_t)index);
    }

    METHOD void gather(uint64_t *) {
        for (int distance = WARP_SIZE / 2; distance; distance /= 2) {
            uint64_t other_key = from_upper_half(key, distance);
            offer(other_key, from_upper_half(inverted_index, distance));
        }
    }

    METHOD void flush(uint64_t *state) const {
        if (inverted_index)
            offer_position(state, key, inverted_index);
    }

    static METHOD void merge(uint64_t *state, const uint64_t *other, int word) {
        if (word == 0 && other[1])
            offer_position(state, other[0], other[1]);
    }
};

// The block's threads zero a state in shared memory. A barrier must follow.
PORTABLE void clear_state(uint64_t *state, int words) {
    for (int word = (int)threadIdx.x; word < words; word += (int)blockDim.x)
        state[word] = 0;
}

// Every thread of a block brings its share to the block's state. A barrier must follow.
template <class Partial> PORTABLE void flush_block(Partial &partial, uint64_t *state) {
    partial.gather(state);
    if (threadIdx.x % WARP_SIZE == 0)
        partial.flush(state);
}

template <class Partial>
PORTABLE void merge_block(const Partial &, uint64_t *state, const uint64_t *of_block, int words) {
    for (int word = (int)threadIdx.x; word < words; word += (int)blockDim.x)
        Partial::merge(state, of_block, word);
}

#endif
