#include "job/ops/order_statistics.h"

#include <math.h>

#include "kernels/distributions/columns.h"
#include "kernels/distributions/order.h"

// Along axis 0, lanes up to this length are gathered, and longer ones read once for each digit.
#define LONGEST_GATHERED (1 << 14)
// Along other axes a lane is one block's work, which suits longer ones if there are many.
#define LONGEST_ROW (1 << 22)
#define LONGEST_OF_FEW_ROWS (1 << 16)
#define FEW_ROWS 8
// With fewer columns, an array whose lanes are gathered is small enough to hold whole.
#define FEWEST_STREAMED_COLUMNS 512
#define MOST_INSPECTED_NODES 1000

// Every chunk clears, downloads and merges a digit's cells. This many allow 16 bits to a digit for
// two quantiles.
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

// As few digits as the cells allow, and those as even as can be. The first may be wider than the
// rest, since all targets share its histogram.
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
        struct routine count = count_digit_routine(order, digit, &x->shape);
        struct routine pick = pick_digit_routine(order, digit);
        const struct node *counts =
            build_routine(builder, &count, &(struct shape){1, {count.sums.cells}},
                          (const struct node *[]){x, trail}, trail ? 2 : 1);
        struct shape shape = matrix(pick.rows, pick.row_elements);
        trail = build_routine(builder, &pick, &shape, (const struct node *[]){counts, ranks, trail},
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

// Whether part of a row costs only its own elements: not so after a slice or a routine, which are
// computed by whole rows. A view of no more than `small` elements is a broadcast: along axis 0 its
// input is resident, but a value for each row would be computed again for each block of columns.
// NOLINTNEXTLINE(misc-no-recursion): at most MOST_INSPECTED_NODES deep
static bool splits_rows(const struct node *node, int64_t small, int *inspected) {
    if (node->kind == NODE_VIEW)
        return shape_elements(&node->inputs[0]->shape) <= small &&
               (node->view.strides[0] == 0 || node->inputs[0]->input_count == 0);
    if (node->kind == NODE_ROUTINE || ++*inspected > MOST_INSPECTED_NODES)
        return false;
    for (int i = 0; i < node->input_count; i++)
        if (!splits_rows(node->inputs[i], small, inspected))
            return false;
    return true;
}

// The transposition of `count` rows of x from `first` on.
// NOLINTNEXTLINE(misc-no-recursion): each level has a sixteenth of the rows
static const struct node *gather_columns(struct builder *builder, const struct node *x,
                                         int64_t columns, int64_t first, int64_t count) {
    struct strands strands = {.rows = columns, .total = count, .width = 1};
    while (strands.width * MAX_ROUTINE_INPUTS < count)
        strands.width *= MAX_ROUTINE_INPUTS;
    if (strands.width == 1) {
        strands.offset = first * columns;
        strands.stride = columns;
    }
    const struct node *inputs[MAX_ROUTINE_INPUTS];
    int input_count = 0;
    for (int64_t done = 0; done < count; done += strands.width)
        inputs[input_count++] = strands.width == 1
                                    ? x
                                    : gather_columns(builder, x, columns, first + done,
                                                     min_int64(strands.width, count - done));
    struct routine routine = join_strands_routine(strands, x->dtype);
    struct shape shape = matrix(columns, count);
    return build_routine(builder, &routine, &shape, inputs, input_count);
}

static const struct node *lanes_as_rows(struct builder *builder, const struct node *x,
                                        struct lanes lanes) {
    int inspected = 0;
    if (lanes.outer == 1 && lanes.inner >= FEWEST_STREAMED_COLUMNS &&
        lanes.reduced <= LONGEST_GATHERED &&
        splits_rows(x, max_int64(lanes.reduced, lanes.inner), &inspected))
        return gather_columns(builder, x, lanes.inner, 0, lanes.reduced);
    x = build_reshape(builder, x, &(struct shape){3, {lanes.outer, lanes.reduced, lanes.inner}});
    return build_transpose(builder, x, (const int[]){0, 2, 1});
}

const struct node *build_order_statistics(struct builder *builder, const struct node *x,
                                          struct lanes lanes, const struct node *ranks) {
    if (builder_failed(builder))
        return NULL;
    struct order order = {x->dtype, lanes.outer, lanes.reduced, lanes.inner,
                          shape_elements(&ranks->shape)};
    struct shape shape = matrix(lanes.outer * lanes.inner, order.targets);
    if (lanes.outer == 0 || lanes.inner == 0 || order.targets == 0)
        return build_filled(builder, x->dtype, &shape, 0);
    if (suits_digits(order))
        return select_by_digits(builder, x, order, ranks);
    if (lanes.reduced > INT32_MAX)
        return builder_fail(builder, "too many quantiles of so large an array; ask for fewer");
    order.outer *= order.inner;
    order.inner = 1;
    struct routine routine = select_in_rows_routine(order);
    return build_routine(builder, &routine, &shape,
                         (const struct node *[]){lanes_as_rows(builder, x, lanes), ranks}, 2);
}

const struct node *build_masked_to_extreme(struct builder *builder, const struct node *x,
                                           const struct node *mask, bool largest) {
    if (!x || !mask)
        return x;
    // Casts saturate, but any number other than zero is true.
    double extreme = largest ? INFINITY : x->dtype == DTYPE_BOOL ? 0 : -INFINITY;
    return build_where(builder, mask, x, build_filled(builder, x->dtype, &x->shape, extreme));
}

const struct node *build_total(struct builder *builder, enum reduction_kind kind,
                               const struct node *x) {
    if (!x)
        return NULL;
    struct reduction reduction = {
        .kind = kind, .outer = 1, .reduced = shape_elements(&x->shape), .inner = 1};
    return build_reduction(builder, x, NULL, &(struct shape){0}, reduction);
}
