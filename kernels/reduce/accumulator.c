#include "kernels/reduce/accumulator.h"

#include <inttypes.h>

#include "kernels/reduce/rounding.h"

struct accumulator accumulator_for(enum reduction_kind kind, enum dtype operand, int64_t cells) {
    struct accumulator accumulator = {.operand = operand, .cells = cells};
    if (reduces_by_sums(kind))
        accumulator.kind = needs_squares(kind) ? ACCUMULATE_SQUARES : ACCUMULATE_SUM;
    else
        accumulator.kind = wants_position(kind) ? ACCUMULATE_POSITION : ACCUMULATE_EXTREME;
    accumulator.smallest = wants_smallest(kind);
    accumulator.skip_nan = skips_nan(kind);
    return accumulator;
}

bool accumulator_equal(const struct accumulator *a, const struct accumulator *b) {
    return a->kind == b->kind && a->operand == b->operand && a->smallest == b->smallest &&
           a->skip_nan == b->skip_nan && a->cells == b->cells;
}

enum wide_type wide_type_of(enum dtype operand) {
    if (dtypes[operand].kind == KIND_FLOAT)
        return WIDE_FLOAT;
    return dtypes[operand].kind == KIND_UNSIGNED ? WIDE_UNSIGNED : WIDE_SIGNED;
}

enum dtype wide_dtype_of(enum dtype operand) {
    static const enum dtype wide[] = {
        [WIDE_UNSIGNED] = DTYPE_UINT64, [WIDE_SIGNED] = DTYPE_INT64, [WIDE_FLOAT] = DTYPE_FLOAT64};
    return wide[wide_type_of(operand)];
}

static bool is_sum(const struct accumulator *accumulator) {
    return accumulator->kind == ACCUMULATE_SUM || accumulator->kind == ACCUMULATE_SQUARES;
}

struct sum_layout accumulator_layout(const struct accumulator *accumulator) {
    if (!is_sum(accumulator))
        return (struct sum_layout){accumulator->kind == ACCUMULATE_POSITION ? POSITION_WORDS : 1,
                                   0};
    return layout_of_sum(wide_type_of(accumulator->operand), (int)dtypes[accumulator->operand].size,
                         accumulator->kind == ACCUMULATE_SQUARES);
}

size_t accumulator_bytes(const struct accumulator *accumulator) {
    return (size_t)accumulator->cells * (size_t)accumulator_layout(accumulator).words * 8;
}

static const char *spell(bool value) {
    return value ? "true" : "false";
}

struct label accumulator_device_type(const struct accumulator *accumulator) {
    static const char *const names[] = {"WIDE_UNSIGNED", "WIDE_SIGNED", "WIDE_FLOAT"};
    enum wide_type type = wide_type_of(accumulator->operand);
    const char *squares = spell(accumulator->kind == ACCUMULATE_SQUARES);
    if (accumulator->kind == ACCUMULATE_EXTREME)
        return label_format("extreme<%s, %s, %s>", names[type], spell(accumulator->smallest),
                            spell(accumulator->skip_nan));
    if (accumulator->kind == ACCUMULATE_POSITION)
        return label_format("extreme_position<%s, %s>", names[type], spell(accumulator->smallest));
    if (type == WIDE_FLOAT)
        return label_format("float_sum<%zu, %s>", dtypes[accumulator->operand].size, squares);
    return label_format("integer_sum<%s, %s>", names[type], squares);
}

void accumulator_normalise(const struct accumulator *accumulator, uint64_t *states) {
    int words = accumulator_layout(accumulator).words;
    for (int64_t cell = 0; is_sum(accumulator) && cell < accumulator->cells; cell++)
        carry_limbs(&states[cell * words], words);
}

// Adds sum states to a total. Carries are slow, so they wait until a limb is too large to take
// another chunk's.
static void merge_sums(const struct accumulator *accumulator, uint64_t *total,
                       const uint64_t *states) {
    int64_t words = accumulator_layout(accumulator).words, all = accumulator->cells * words;
    uint64_t sizes = 0;
    for (int64_t i = 0; i < all; i++) {
        total[i] += states[i];
        sizes |= total[i] + ((uint64_t)1 << 61);
    }
    for (int64_t flags = 0; wide_type_of(accumulator->operand) == WIDE_FLOAT && flags < all;
         flags += words)
        total[flags] = (total[flags] - states[flags]) | states[flags];
    if (sizes >> 62)
        accumulator_normalise(accumulator, total);
}

void accumulator_merge(const struct accumulator *accumulator, uint64_t *total,
                       const uint64_t *states) {
    if (is_sum(accumulator)) {
        merge_sums(accumulator, total, states);
        return;
    }
    int words = accumulator_layout(accumulator).words;
    for (int64_t cell = 0; cell < accumulator->cells; cell++, total += words, states += words) {
        if (accumulator->kind == ACCUMULATE_EXTREME) {
            total[0] = states[0] > total[0] ? states[0] : total[0];
        } else if (position_beats(states[0], states[1], total[0], total[1])) {
            total[0] = states[0];
            total[1] = states[1];
        }
    }
}

int64_t accumulator_finish(const struct reduced *reduced, void *results) {
    struct accumulator accumulator = accumulator_for(reduced->kind, reduced->operand, 1);
    struct moments moments = {.type = wide_type_of(reduced->operand),
                              .bytes = (int)dtypes[reduced->operand].size,
                              .count = reduced->count,
                              .ddof = reduced->ddof};
    uint64_t room[MAX_MOMENT_WORDS];
    place_moments(&moments, room);
    int words = accumulator_layout(&accumulator).words;
    int sum_words = layout_of_sum(moments.type, moments.bytes, false).words;
    int count_words = layout_of_sum(wide_type_of(DTYPE_BOOL), 1, false).words;
    size_t size = dtypes[reduced->result].size;
    for (int64_t cell = 0; cell < reduced->cells; cell++) {
        if (reduced->counts) {
            const uint64_t *count = &reduced->counts[cell * count_words];
            moments.count = count_left((int64_t)((count[2] << 32) + count[1]), moments.ddof);
        }
        const uint64_t *state = &reduced->states[cell * words];
        bool overflows = false;
        uint64_t bits =
            finish_cell(&moments, reduced->kind, state,
                        reduced->sums ? &reduced->sums[cell * sum_words] : state, &overflows);
        if (overflows)
            return cell;
        bits &= reduced->result == DTYPE_BOOL ? 1 : UINT64_MAX;
        memcpy((char *)results + (size_t)cell * size, &bits, size);
    }
    return -1;
}

static struct label describe_sum(const struct accumulator *accumulator, const uint64_t *state) {
    struct sum_layout layout = accumulator_layout(accumulator);
    if (state[0])
        return label_format("%s", state[0] == SAW_INFINITY            ? "inf"
                                  : state[0] == SAW_NEGATIVE_INFINITY ? "-inf"
                                                                      : "nan");
    uint64_t limbs[MAX_SQUARES_WORDS + 1] = {0};
    memcpy(limbs, state, (size_t)layout.words * sizeof *state);
    bool negative = take_magnitude(limbs, layout.words + 1);
    if (wide_type_of(accumulator->operand) != WIDE_FLOAT &&
        highest_word(limbs, layout.words + 1) <= 2)
        return label_format("%s%" PRIu64, negative ? "-" : "", limbs[2] << 32 | limbs[1]);
    struct leading number = leading_of(limbs, layout.words + 1, layout.lowest);
    union element value = {.words = {round_leading(&number, 8) | sign_bits(negative, 8), 0}};
    return dtype_format_element(DTYPE_FLOAT64, value);
}

struct label accumulator_describe(const struct accumulator *accumulator, const uint64_t *states,
                                  int64_t cell) {
    const uint64_t *state = &states[cell * accumulator_layout(accumulator).words];
    if (is_sum(accumulator))
        return describe_sum(accumulator, state);
    enum wide_type type = wide_type_of(accumulator->operand);
    union element extreme = {.words = {bits_of_key(state[0], type, accumulator->smallest), 0}};
    struct label value = dtype_format_element(wide_dtype_of(accumulator->operand), extreme);
    if (accumulator->kind == ACCUMULATE_EXTREME)
        return value;
    return label_format("%s at %" PRId64, value.text, (int64_t)~state[1]);
}
