#include "kernels/reduce/columns.h"

#include "base/shape.h"
#include "kernels/simd.h"

SIMD_DECLARE(strip_adder, add_strip);

// Returns how many arrays of `width` words the partials are.
static int count_planes(const struct accumulator *accumulator) {
    bool squares = accumulator->kind == ACCUMULATE_SQUARES;
    if (accumulator->kind == ACCUMULATE_EXTREME || accumulator->kind == ACCUMULATE_POSITION)
        return accumulator->kind == ACCUMULATE_EXTREME ? 1 : 2;
    if (wide_type_of(accumulator->operand) != WIDE_FLOAT)
        return squares ? 4 : 2;
    return squares && accumulator->operand == DTYPE_FLOAT64 ? 2 * EXPANSION_TERMS : EXPANSION_TERMS;
}

// Returns a number of columns that makes SIMD loops long, or fewer for a short run, where ending it
// would cost the most.
static int64_t choose_width(const struct accumulator *accumulator, int64_t elements) {
    int64_t wanted = elements >= 65536 ? 256 : elements >= 2048 ? 32 : 8;
    return accumulator->cells * divide_up(wanted, max_int64(accumulator->cells, 1));
}

size_t columns_bytes(const struct accumulator *accumulator, int64_t elements) {
    return (size_t)(choose_width(accumulator, elements) * count_planes(accumulator)) * 8;
}

void columns_begin(struct columns *columns, const struct accumulator *accumulator, uint64_t *states,
                   void *partials, int64_t first_row, int64_t elements) {
    *columns = (struct columns){.accumulator = *accumulator,
                                .partials = partials,
                                .width = choose_width(accumulator, elements),
                                .first_row = first_row};
    columns->states = states;
    memset(partials, 0, columns_bytes(accumulator, elements));
}

void columns_add(struct columns *columns, const void *values, int64_t count) {
    strip_adder *add_strip = SIMD_CHOOSE(add_strip);
    int64_t column = columns->taken % columns->width;
    for (int64_t done = 0; done < count;) {
        int64_t strip = min_int64(min_int64(count - done, columns->width - column), MAX_STRIP);
        add_strip(columns, column, (const char *)values + 8 * done, (int)strip);
        done += strip;
        columns->taken += strip;
        column = column + strip < columns->width ? column + strip : 0;
    }
}

static void end_column(const struct columns *columns, int64_t column, uint64_t *state, int lowest) {
    const struct accumulator *accumulator = &columns->accumulator;
    const uint64_t *words = (const uint64_t *)columns->partials + column;
    const double *terms = (const double *)columns->partials + column;
    int planes = count_planes(accumulator);
    if (accumulator->kind == ACCUMULATE_EXTREME) {
        state[0] = words[0] > state[0] ? words[0] : state[0];
    } else if (accumulator->kind == ACCUMULATE_POSITION) {
        // The loops keep the flat index within the run, which spares them a division.
        int64_t row = columns->first_row + (int64_t)~words[columns->width] / accumulator->cells;
        if (position_beats(words[0], ~(uint64_t)row, state[0], state[1])) {
            state[0] = words[0];
            state[1] = ~(uint64_t)row;
        }
    } else if (wide_type_of(accumulator->operand) == WIDE_FLOAT) {
        for (int plane = 0; plane < planes; plane++)
            if (terms[plane * columns->width] != 0)
                add_deposit(state, deposit_of_float(terms[plane * columns->width], lowest));
    } else {
        // A narrow type's upper digits are zero, and its state has no limbs for them.
        for (int plane = 0; plane < planes; plane++)
            if (words[plane * columns->width])
                state[1 + plane] += words[plane * columns->width];
    }
}

void columns_end(struct columns *columns) {
    struct sum_layout layout = accumulator_layout(&columns->accumulator);
    int64_t used = min_int64(columns->width, columns->taken);
    for (int64_t column = 0, cell = 0; column < used; column++) {
        end_column(columns, column, &columns->states[cell * layout.words], layout.lowest);
        cell = cell + 1 < columns->accumulator.cells ? cell + 1 : 0;
    }
}
