#include "job/ops/order_statistics.h"

#include <math.h>

#include "job/ops/long_rows.h"
#include "kernels/distributions/order.h"

// Along axis 0, lanes up to this length are gathered into rows. Longer ones are read once for each
// digit, which is a run of the elements' bits.
#define LONGEST_GATHERED (1 << 14)
// Along other axes one block of threads works on each lane. That suits longer lanes too, if there
// are many.
#define LONGEST_ROW (1 << 22)
#define LONGEST_OF_FEW_ROWS (1 << 16)
#define FEW_ROWS 8
// With fewer columns, an array whose lanes are gathered is small enough to hold whole.
#define FEWEST_STREAMED_COLUMNS 512

// Every chunk clears, downloads and merges the counts of a digit, so they should be few. This many
// allow a digit of 16 bits for two quantiles.
#define WANTED_CELLS (1 << 18)
#define NARROWEST_DIGIT 4

static struct shape matrix(int64_t rows, int64_t columns) {
    return (struct shape){2, {rows, columns}};
}

static int widest_digit(int64_t histograms, int64_t cells) {
    int bits = NARROWEST_DIGIT;
    while (histograms << (bits + 1) <= cells)
        bits++;
    return bits;
}

// Chooses the next digit, so that there are as few digits as the cells allow and their widths are
// as even as can be. The first may be wider than the rest, since all targets share its histogram.
static struct digit next_digit(struct order order, int bits_left, bool is_first) {
    int64_t lanes = order.outer * order.inner;
    int64_t cells = min_int64(WANTED_CELLS, lanes * order.reduced / 2);
    int later = widest_digit(lanes * order.targets, cells);
    int widest = is_first ? widest_digit(lanes, cells) : later;
    int64_t later_digits = divide_up(max_int64(bits_left - widest, 0), later);
    int bits =
        (int)max_int64(divide_up(bits_left, later_digits + 1), bits_left - later_digits * later);
    return (struct digit){bits_left - bits, bits};
}

static const struct node *select_by_digits(struct builder *builder, const struct node *x,
                                           struct order order, const struct node *ranks) {
    const struct node *trail = NULL;
    for (int left = 8 * (int)dtypes[x->dtype].size; left > 0 && !builder_failed(builder);) {
        struct digit digit = next_digit(order, left, !trail);
        struct routine count = order_count_digit_routine(order, digit, &x->shape);
        struct routine pick = order_pick_digit_routine(order, digit);
        const struct node *counts =
            graph_routine(builder, &count, &(struct shape){1, {count.sums.cells}},
                          (const struct node *[]){x, trail}, trail ? 2 : 1);
        struct shape shape = matrix(pick.rows, pick.row_elements);
        trail = graph_routine(builder, &pick, &shape, (const struct node *[]){counts, ranks, trail},
                              trail ? 3 : 2);
        left = digit.shift;
    }
    return trail;
}

static bool suits_digits(struct order order) {
    int64_t lanes = order.outer * order.inner;
    if (lanes > MAX_CELLS / ((1 << NARROWEST_DIGIT) + 1) / order.targets)
        return false;
    if (order.outer == 1)
        return order.reduced > LONGEST_GATHERED;
    return order.reduced > (lanes <= FEW_ROWS ? LONGEST_OF_FEW_ROWS : LONGEST_ROW);
}

static const struct node *lanes_as_rows(struct builder *builder, const struct node *x,
                                        struct lanes lanes) {
    if (lanes.outer == 1 && lanes.inner >= FEWEST_STREAMED_COLUMNS &&
        lanes.reduced <= LONGEST_GATHERED &&
        long_rows_can_split(x, max_int64(lanes.reduced, lanes.inner)))
        return long_rows_gather_columns(builder, x, lanes.reduced, lanes.inner);
    x = graph_reshape(builder, x, &(struct shape){3, {lanes.outer, lanes.reduced, lanes.inner}});
    return graph_transpose(builder, x, (const int[]){0, 2, 1});
}

const struct node *order_statistics_find(struct builder *builder, const struct node *x,
                                         struct lanes lanes, const struct node *ranks) {
    if (builder_failed(builder))
        return NULL;
    struct order order = {x->dtype, lanes.outer, lanes.reduced, lanes.inner,
                          shape_elements(&ranks->shape)};
    struct shape shape = matrix(lanes.outer * lanes.inner, order.targets);
    if (lanes.outer == 0 || lanes.inner == 0 || order.targets == 0)
        return graph_filled(builder, x->dtype, &shape, 0);
    if (suits_digits(order))
        return select_by_digits(builder, x, order, ranks);
    if (lanes.reduced > INT32_MAX)
        return builder_fail(builder, "too many quantiles of so large an array; ask for fewer");
    order.outer *= order.inner;
    order.inner = 1;
    struct routine routine = order_select_in_rows_routine(order);
    return graph_routine(builder, &routine, &shape,
                         (const struct node *[]){lanes_as_rows(builder, x, lanes), ranks}, 2);
}

const struct node *order_statistics_fill(struct builder *builder, const struct node *x,
                                         const struct node *mask, bool largest) {
    if (!x || !mask)
        return x;
    // Casts saturate, but any number other than zero is true.
    double extreme = largest ? INFINITY : x->dtype == DTYPE_BOOL ? 0 : -INFINITY;
    return graph_where(builder, mask, x, graph_filled(builder, x->dtype, &x->shape, extreme));
}
