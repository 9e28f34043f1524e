// This template defines the loops of batches_simd.c that need no estimate: extremes and integer
// sums, of elements that have WIDTH bits. They work in that width, which fills a vector best.
#define WORD JOIN(JOIN(uint, WIDTH), _t)
#define NAME(name) JOIN(name##_, WIDTH)
#define TOP_BIT ((WORD)((WORD)1 << (WIDTH - 1)))

PORTABLE WORD NAME(word_at)(const void *array, int64_t index) {
    WORD word;
    memcpy(&word, (const char *)array + index * (WIDTH / 8), sizeof word);
    return word;
}

PORTABLE bool NAME(is_nan)(WORD bits) {
    return (WORD)(bits & ~TOP_BIT) > (WORD)infinity_bits(WIDTH / 8);
}

// Makes a float's bits order as a signed integer's do, or undoes that.
PORTABLE WORD NAME(mirror_negative)(WORD bits) {
    return (WORD)(bits ^ (bits & TOP_BIT ? TOP_BIT - 1 : 0));
}

// Returns an element's key, in the order of key_of.
PORTABLE WORD NAME(key_at)(struct search search, int64_t index) {
    WORD bits = NAME(word_at)(search.input, index);
    if (!search.is_float)
        return bits ^ (WORD)search.flip;
    WORD key = NAME(mirror_negative)(bits) ^ (WORD)search.flip;
    return NAME(is_nan)(bits) ? (WORD)search.nan_key : key;
}

PORTABLE void NAME(search_wide)(const struct batch *batch, struct search search,
                                WORD *restrict keys, uint32_t *restrict positions) {
    for (uint32_t i = 0; i < batch->reduced; i++) {
        int64_t start = batch->starts[0] + i * batch->inner;
        for (int cell = 0; cell < batch->count; cell++) {
            WORD key = NAME(key_at)(search, start + cell);
            if (search.with_position)
                positions[cell] = key > keys[cell] ? i : positions[cell];
            keys[cell] = key > keys[cell] ? key : keys[cell];
        }
    }
}

// This and the next function return the best key of the cell at `start`, and set its position.
PORTABLE WORD NAME(search_strided)(const struct batch *batch, struct search search, int64_t start,
                                   uint32_t *position) {
    WORD best = 0;
    uint32_t found = 0;
    for (uint32_t i = 0; i < batch->reduced; i++) {
        WORD key = NAME(key_at)(search, start + i * batch->inner);
        found ^= (found ^ i) & (0 - (uint32_t)(key > best)); // a branch would often be mispredicted
        best = key > best ? key : best;
    }
    *position = found;
    return best;
}

// A SIMD loop finds the best key of each block. Only the best block is searched for the position.
PORTABLE WORD NAME(search_contiguous)(const struct batch *batch, struct search search,
                                      int64_t start, uint32_t *position) {
    int64_t size = search.with_position ? SEARCH_BLOCK : batch->reduced, best_block = 0;
    WORD best = 0;
    for (int64_t block = 0; block < batch->reduced; block += size) {
        WORD block_best = 0;
        for (int64_t i = block; i < min_int64(block + size, batch->reduced); i++) {
            WORD key = NAME(key_at)(search, start + i);
            block_best = key > block_best ? key : block_best;
        }
        best_block = block_best > best ? block : best_block;
        best = block_best > best ? block_best : best;
    }
    int count = search.with_position ? (int)min_int64(size, batch->reduced - best_block) : 0;
    WORD inverted = 0, next = (WORD)UINT64_MAX; // inverted places, so that the first is the largest
    for (int i = 0; i < count; i++, next--) {
        WORD found =
            next & (WORD)(0 - (WORD)(NAME(key_at)(search, start + best_block + i) == best));
        inverted = found > inverted ? found : inverted;
    }
    *position = (uint32_t)best_block + (uint32_t)(WORD)~inverted;
    return best;
}

PORTABLE void NAME(find_extremes)(const struct batch *batch, bool is_float, bool with_position,
                                  uint64_t *restrict results) {
    struct search search = {.input = batch->input,
                            .is_float = is_float,
                            .with_position = with_position,
                            .flip = (batch->rule.type == WIDE_UNSIGNED ? 0 : TOP_BIT) ^
                                    (wants_smallest(batch->rule.kind) ? UINT64_MAX : 0),
                            .nan_key = skips_nan(batch->rule.kind) ? 0 : UINT64_MAX};
    WORD keys[BATCH_CELLS] = {0};
    uint32_t positions[BATCH_CELLS] = {0};
    if (batch->is_wide)
        NAME(search_wide)(batch, search, keys, positions);
    for (int cell = 0; !batch->is_wide && cell < batch->count; cell++)
        keys[cell] =
            batch->is_contiguous
                ? NAME(search_contiguous)(batch, search, batch->starts[cell], &positions[cell])
                : NAME(search_strided)(batch, search, batch->starts[cell], &positions[cell]);
    for (int cell = 0; cell < batch->count; cell++) {
        WORD bits = keys[cell] ^ (WORD)search.flip;
        if (is_float)
            bits = NAME(is_nan)(NAME(mirror_negative)(bits)) ? (WORD)nan_bits(WIDTH / 8)
                                                             : NAME(mirror_negative)(bits);
        results[cell] = with_position ? positions[cell] : bits;
    }
}

// Adds an element to the two digits of a sum. `bias` makes a signed element unsigned.
PORTABLE void NAME(add_integer)(uint64_t *lower, uint64_t *upper, WORD element, WORD bias) {
    uint64_t biased = (WORD)(element ^ bias);
    *lower += biased & DIGIT_MASK;
    *upper += biased >> 32;
}

PORTABLE void NAME(sum_integers)(const struct batch *batch, uint64_t *restrict results) {
    WORD bias = batch->rule.type == WIDE_SIGNED ? TOP_BIT : 0;
    uint64_t lowers[BATCH_CELLS] = {0}, uppers[BATCH_CELLS] = {0};
    const void *input = batch->input;
    int64_t reduced = batch->reduced;
    int count = batch->count;
    for (int64_t i = 0; batch->is_wide && i < reduced; i++) {
        int64_t start = batch->starts[0] + i * batch->inner;
        for (int cell = 0; cell < count; cell++)
            NAME(add_integer)
        (&lowers[cell], &uppers[cell], NAME(word_at)(input, start + cell), bias);
    }
    for (int cell = 0; !batch->is_wide && cell < count; cell++) {
        int64_t start = batch->starts[cell];
        uint64_t lower = 0, upper = 0;
        for (int64_t i = 0; !batch->is_contiguous && i < reduced; i++)
            NAME(add_integer)(&lower, &upper, NAME(word_at)(input, start + i * batch->inner), bias);
        for (int64_t i = 0; batch->is_contiguous && i < reduced; i++)
            NAME(add_integer)(&lower, &upper, NAME(word_at)(input, start + i), bias);
        lowers[cell] = lower;
        uppers[cell] = upper;
    }
    uint64_t lower_bias = (uint64_t)reduced * (bias & DIGIT_MASK);
    uint64_t upper_bias = (uint64_t)reduced * ((uint64_t)bias >> 32);
    for (int cell = 0; cell < count; cell++) {
        bool overflows = false;
        uint64_t sum = join_digits(lowers[cell] - lower_bias, uppers[cell] - upper_bias,
                                   batch->rule.type, &overflows);
        results[cell] = batch->reports_overflow ? overflows : sum;
    }
}

static void NAME(reduce_words)(const struct batch *batch, uint64_t *restrict results) {
    bool is_float = WIDTH >= 32 && batch->rule.type == WIDE_FLOAT;
    if (batch->rule.kind == REDUCE_SUM)
        NAME(sum_integers)(batch, results);
    else if (is_float && wants_position(batch->rule.kind))
        NAME(find_extremes)(batch, true, true, results);
    else if (is_float)
        NAME(find_extremes)(batch, true, false, results);
    else if (wants_position(batch->rule.kind))
        NAME(find_extremes)(batch, false, true, results);
    else
        NAME(find_extremes)(batch, false, false, results);
}

#undef WORD
#undef NAME
#undef TOP_BIT
#undef WIDTH
