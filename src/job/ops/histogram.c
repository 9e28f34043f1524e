// Builds histogram and bincount.
#include <inttypes.h>
#include <math.h>

#include "job/language/typing.h"
#include "job/ops/ops.h"
#include "job/ops/order_statistics.h"
#include "kernels/distributions/bins.h"
#include "kernels/distributions/tally.h"

#define MAX_BINS (1 << 24)

static const struct shape scalar = {0};

static int64_t read_bin_count(struct call *call, const char *name) {
    int64_t bins = call_integer(call, name);
    if (bins < 1 || bins > MAX_BINS)
        call_fail(call, name, "%s must be from 1 to 2^24, not %" PRId64, name, bins);
    return bins;
}

static enum dtype float_holding(enum dtype dtype) {
    return dtype == DTYPE_FLOAT32 ? DTYPE_FLOAT32 : DTYPE_FLOAT64;
}

// Reads the weights, or returns NULL if there are none. If the argument `data` is a selection, the
// weights must be selected by the same mask.
static const struct node *read_weights(struct call *call, const char *data) {
    if (!call_has(call, "weights"))
        return NULL;
    const struct node *mask = NULL, *weights = call_selected(call, "weights", &mask);
    if (weights && dtypes[weights->dtype].kind == KIND_COMPLEX)
        call_fail(call, "weights", "weights must be real; take real() and imag() by turns");
    if (call_array_or_selection(call, "weights").mask != call_array_or_selection(call, data).mask)
        call_fail(call, "weights", "the data and the weights must be selected by the same mask");
    return weights;
}

// Builds the routine that counts or weighs the elements by bin. `weights` and `edges` may be NULL.
// The caller sets the type of the totals, and the other types are set here.
static const struct node *build_tally(struct builder *builder, struct tally tally,
                                      const struct shape *shape, const struct node *elements,
                                      const struct node *weights, const struct node *edges) {
    const struct node *inputs[] = {elements, edges, edges};
    if (weights) {
        tally.weights = typing_inexact_dtype(weights->dtype);
        inputs[1] = graph_cast(builder, weights, tally.weights);
    }
    if (builder_failed(builder))
        return NULL;
    if (shape_elements(&elements->shape) == 0)
        return graph_filled(builder, weights ? tally.total : DTYPE_INT64, shape, 0);
    tally.elements = elements->dtype;
    struct routine routine = tally_routine(tally, &elements->shape);
    return graph_routine(builder, &routine, shape, inputs, 1 + (weights != NULL) + (edges != NULL));
}

// Returns the indices as int32, behind a check of their range. Those that do not count become
// NO_CELL.
static const struct node *guard_indices(struct builder *builder, const struct node *indices,
                                        const struct node *mask, int64_t bins) {
    // As uint64, a negative index is a huge one, so one comparison checks both ends.
    const struct node *valid =
        graph_binary(builder, SCALAR_LESS, graph_cast(builder, indices, DTYPE_UINT64),
                     graph_filled(builder, DTYPE_UINT64, &scalar, (double)bins));
    const struct node *violated = graph_unary(builder, SCALAR_INVERT, valid);
    if (mask) {
        valid = graph_binary(builder, SCALAR_AND, valid, mask);
        violated = graph_binary(builder, SCALAR_AND, violated, mask);
    }
    const struct node *safe = graph_where(builder, valid, graph_cast(builder, indices, DTYPE_INT32),
                                          graph_filled(builder, DTYPE_INT32, &scalar, NO_CELL));
    const char *cause = arena_format(builder->arena,
                                     "an index out of range; the valid ones are 0 to %" PRId64
                                     ", since minlength is the result's length",
                                     bins - 1);
    return graph_guard(builder, safe, violated, cause);
}

struct value op_bincount(struct call *call) {
    const struct node *mask = NULL, *indices = call_selected(call, "i", &mask);
    const struct node *weights = read_weights(call, "i");
    if (!call_has(call, "minlength"))
        return call_fail(call, "minlength", "minlength is required, and is the result's length");
    struct shape shape = {1, {read_bin_count(call, "minlength")}};
    if (builder_failed(call->builder))
        return value_from_node(NULL);
    if (dtypes[indices->dtype].kind >= KIND_FLOAT || indices->shape.rank != 1)
        return call_fail(call, "i", "the indices must be a 1-D array of integers, not %s",
                         value_describe(value_from_node(indices)).text);
    struct tally tally = {
        .bins = shape.lengths[0], .width = weights != NULL, .total = DTYPE_FLOAT64};
    if (weights && !shape_equal(&weights->shape, &indices->shape)) {
        if (weights->shape.rank != 2 || weights->shape.lengths[0] != indices->shape.lengths[0])
            return call_fail(call, "weights",
                             "weights must have the shape (n,) or (n, d) for indices %s, not %s",
                             shape_format(&indices->shape).text,
                             shape_format(&weights->shape).text);
        tally.width = shape.lengths[shape.rank++] = weights->shape.lengths[1];
    }
    if (tally.width > MAX_CELLS / tally.bins)
        return call_fail(call, "weights", "a result of shape %s is past the limit of 2^25 sums",
                         shape_format(&shape).text);
    if (weights && tally.width == 0)
        return value_from_node(graph_filled(call->builder, DTYPE_FLOAT64, &shape, 0));
    indices = guard_indices(call->builder, indices, mask, tally.bins);
    return value_from_node(build_tally(call->builder, tally, &shape, indices, weights, NULL));
}

// These are a histogram's edges, in the type in which the data is compared with them.
struct edges {
    const struct node *node;
    enum scalar_op order; // the comparison that must hold between neighbours
    const char *disorder; // what the message says if it does not
};

// Returns the left (side 0) or right (side 1) edge of each bin.
static const struct node *bin_sides(struct builder *builder, const struct node *edges, int side) {
    struct shape shape = {1, {edges->shape.lengths[0] - 1}};
    return graph_view(builder, edges, &shape, (struct view){.offset = side, .strides = {1}});
}

// Edges that are written in the job are checked now, and any others in the run.
static const struct node *check_edges(struct call *call, struct edges edges,
                                      const struct node *counts) {
    struct builder *builder = call->builder;
    const struct node *node = edges.node;
    if (node->kind != NODE_VALUES) {
        const struct node *ordered = graph_binary(builder, edges.order, bin_sides(builder, node, 0),
                                                  bin_sides(builder, node, 1));
        return graph_guard(builder, counts, graph_unary(builder, SCALAR_INVERT, ordered),
                           edges.disorder);
    }
    int bytes = (int)dtypes[node->dtype].size;
    for (int64_t i = 1; i < node->shape.lengths[0]; i++) {
        double left = float_at(node->values, i - 1, bytes),
               right = float_at(node->values, i, bytes);
        if (!(left < right || (left == right && edges.order == SCALAR_LESS_EQUAL)))
            return call_fail(call, "bins", "%s, at bin %" PRId64, edges.disorder, i - 1).node;
    }
    return counts;
}

static struct edges given_edges(struct call *call, const struct node *x) {
    struct value bins = call_value(call, "bins");
    const struct node *node = call_array(call, "bins");
    if (call_has(call, "range"))
        call_fail(call, "range", "range applies only when bins is a number");
    if (node && (node->shape.rank != 1 || node->shape.lengths[0] < 2 ||
                 node->shape.lengths[0] > MAX_BINS + 1 || dtypes[node->dtype].kind == KIND_COMPLEX))
        call_fail(call, "bins",
                  "bins must be a number, or a list of 2 to 2^24 + 1 real edges, not %s",
                  value_describe(bins).text);
    if (!node || builder_failed(call->builder))
        return (struct edges){0};
    enum dtype dtype = float_holding(typing_promote(x->dtype, node->dtype));
    return (struct edges){value_to_typed_node(call->builder, bins, dtype), SCALAR_LESS_EQUAL,
                          "edges that do not ascend"};
}

// Finds the smallest and the largest element. Without any elements the range is from 0 to 1.
static void find_range(struct builder *builder, const struct node *x, const struct node *mask,
                       struct value range[2]) {
    if (shape_elements(&x->shape) == 0) {
        range[0] = value_from_integer(0);
        range[1] = value_from_integer(1);
        return;
    }
    for (int side = 0; side < 2; side++) {
        const struct node *end = graph_total(builder, side ? REDUCE_MAX : REDUCE_MIN,
                                             order_statistics_fill(builder, x, mask, !side));
        if (mask)
            end = graph_where(builder, graph_total(builder, REDUCE_MAX, mask), end,
                              graph_filled(builder, x->dtype, &scalar, side));
        range[side] = value_from_node(end);
    }
}

static void read_range(struct call *call, struct value range[2]) {
    struct value pair = call_value(call, "range");
    bool valid = pair.kind == VALUE_TUPLE && pair.count == 2;
    for (int side = 0; valid && side < 2; side++) {
        range[side] = pair.items[side];
        valid = value_is_single(range[side]) &&
                dtypes[typing_common_dtype(&range[side], 1)].kind != KIND_COMPLEX;
    }
    if (!valid)
        call_fail(call, "range", "range must be two real numbers, (low, high)");
}

// These are bins of equal width between two float64 scalars. The edges are computed in the type
// `spacing`, and then cast to `dtype`.
struct equal_bins {
    const struct node *low, *high;
    int64_t bins;
    enum dtype spacing, dtype;
};

static const struct node *edges_now(struct call *call, struct equal_bins equal) {
    double low = equal.low->constant.value.f64, high = equal.high->constant.value.f64;
    if (!(isfinite(low) && isfinite(high) && low <= high))
        return call_fail(call, "range", "the range must be finite and ascend, not (%s, %s)",
                         dtype_format_element(DTYPE_FLOAT64, equal.low->constant.value).text,
                         dtype_format_element(DTYPE_FLOAT64, equal.high->constant.value).text)
            .node;
    void *edges = builder_allocate(call->builder, (size_t)equal.bins + 1, dtypes[equal.dtype].size);
    for (int64_t i = 0; edges && i <= equal.bins; i++) {
        double edge = equal_edge(low, high, equal.bins, equal.spacing == DTYPE_FLOAT32, i);
        if (equal.dtype == DTYPE_FLOAT32)
            ((float *)edges)[i] = (float)edge;
        else
            ((double *)edges)[i] = edge;
    }
    return graph_values(call->builder, equal.dtype, &(struct shape){1, {equal.bins + 1}}, edges);
}

static const struct node *edges_in_run(struct builder *builder, struct equal_bins equal) {
    const struct node *finite =
        graph_binary(builder, SCALAR_AND, graph_unary(builder, SCALAR_ISFINITE, equal.low),
                     graph_unary(builder, SCALAR_ISFINITE, equal.high));
    const struct node *valid =
        graph_binary(builder, SCALAR_AND, finite,
                     graph_binary(builder, SCALAR_LESS_EQUAL, equal.low, equal.high));
    const struct node *low =
        graph_guard(builder, equal.low, graph_unary(builder, SCALAR_INVERT, valid),
                    "a histogram's range that is not finite or descends; for data with NaN or "
                    "infinities, give range=(low, high)");
    struct routine routine = tally_edges_routine(equal.bins, equal.spacing == DTYPE_FLOAT32);
    const struct node *edges =
        graph_routine(builder, &routine, &(struct shape){1, {equal.bins + 1}},
                      (const struct node *[]){low, equal.high}, 2);
    return graph_cast(builder, edges, equal.dtype);
}

static const struct node *range_end(struct builder *builder, struct value end, enum dtype spacing) {
    const struct node *node =
        graph_reshape(builder, value_to_typed_node(builder, end, spacing), &scalar);
    return graph_cast(builder, node, DTYPE_FLOAT64);
}

static struct edges equal_edges(struct call *call, const struct node *x, const struct node *mask) {
    struct builder *builder = call->builder;
    struct equal_bins equal = {.bins = read_bin_count(call, "bins")};
    struct value values[3] = {[2] = value_from_node(x)};
    if (call_has(call, "range"))
        read_range(call, values);
    else
        find_range(builder, x, mask, values);
    if (builder_failed(builder))
        return (struct edges){0};
    equal.spacing = float_holding(typing_common_dtype(values, 2));
    equal.dtype = float_holding(typing_common_dtype(values, 3));
    equal.low = range_end(builder, values[0], equal.spacing);
    equal.high = range_end(builder, values[1], equal.spacing);
    if (builder_failed(builder))
        return (struct edges){0};
    bool known = equal.low->kind == NODE_CONSTANT && equal.high->kind == NODE_CONSTANT;
    return (struct edges){known ? edges_now(call, equal) : edges_in_run(builder, equal),
                          SCALAR_LESS, "too many bins for the range: one has no width"};
}

static const struct node *to_density(struct builder *builder, const struct node *counts,
                                     const struct node *edges) {
    const struct node *widths = graph_binary(builder, SCALAR_SUBTRACT, bin_sides(builder, edges, 1),
                                             bin_sides(builder, edges, 0));
    const struct node *heights =
        graph_binary(builder, SCALAR_DIVIDE, graph_cast(builder, counts, DTYPE_FLOAT64),
                     graph_cast(builder, widths, DTYPE_FLOAT64));
    return graph_binary(
        builder, SCALAR_DIVIDE, heights,
        graph_cast(builder, graph_total(builder, REDUCE_SUM, counts), DTYPE_FLOAT64));
}

struct value op_histogram(struct call *call) {
    struct builder *builder = call->builder;
    const struct node *mask = NULL, *x = call_selected(call, "x", &mask);
    const struct node *weights = read_weights(call, "x");
    bool density = call_has(call, "density") && call_boolean(call, "density");
    if (builder_failed(builder))
        return value_from_node(NULL);
    if (dtypes[x->dtype].kind == KIND_COMPLEX)
        return call_fail(call, "x", "complex numbers have no order; take abs(x) or real(x) first");
    if (weights && !shape_equal(&weights->shape, &x->shape))
        return call_fail(call, "weights", "weights must have the data's shape %s, not %s",
                         shape_format(&x->shape).text, shape_format(&weights->shape).text);
    struct value bins = call_value(call, "bins");
    bool listed =
        bins.kind == VALUE_TUPLE || (bins.kind == VALUE_ARRAY && bins.node->shape.rank > 0);
    struct edges edges = listed ? given_edges(call, x) : equal_edges(call, x, mask);
    if (!edges.node)
        return value_from_node(NULL);
    x = graph_cast(builder, x, edges.node->dtype);
    if (mask)
        x = graph_where(builder, mask, x, graph_filled(builder, edges.node->dtype, &scalar, NAN));
    struct tally tally = {.bins = edges.node->shape.lengths[0] - 1,
                          .width = weights != NULL,
                          .total = weights ? float_holding(weights->dtype) : DTYPE_INT64};
    const struct node *counts =
        build_tally(builder, tally, &(struct shape){1, {tally.bins}}, x, weights, edges.node);
    // Sums of integer weights wrap into their type, as NumPy's do.
    if (weights && dtypes[weights->dtype].kind < KIND_FLOAT && weights->dtype != DTYPE_UINT64)
        counts = graph_cast(builder, counts, DTYPE_INT64);
    counts =
        check_edges(call, edges, weights ? graph_cast(builder, counts, weights->dtype) : counts);
    return value_from_node(density ? to_density(builder, counts, edges.node) : counts);
}
