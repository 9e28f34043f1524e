// Builds reductions over any axes. Each is brought into the graph's one form, which reduces the
// middle axis of (outer, reduced, inner). What a selection leaves out is replaced by a value that
// changes no result.
#include <math.h>

#include "job/language/selection.h"
#include "job/ops/long_rows.h"
#include "job/ops/ops.h"
#include "job/ops/stored_order.h"
#include "kernels/reduce/rounding.h"

struct reducer {
    struct builder *builder;
    bool reduced[MAX_DIMENSIONS];
    int order[MAX_DIMENSIONS]; // the transpose that makes the reduced axes adjacent
    struct shape result;
    struct reduction reduction;
    const struct node *kept_mask; // the mask, if x is a selection whose axis 0 is kept
};

// Returns the number of kept axes that come before the reduced ones. Kept axes stay in order, and
// axis 0 stays in front, so that the input still streams by rows.
static int count_outer_axes(const bool reduced[], int rank, int reduced_count) {
    int first = 0;
    while (first < rank && !reduced[first])
        first++;
    for (int axis = first; axis < first + reduced_count; axis++)
        if (!reduced[axis])
            return first == 0 ? 0 : rank - reduced_count;
    return first;
}

static void arrange_axes(struct reducer *reducer, const struct shape *shape) {
    struct reduction *reduction = &reducer->reduction;
    const bool *reduced = reducer->reduced;
    int reduced_count = 0;
    for (int axis = 0; axis < shape->rank; axis++)
        reduced_count += reduced[axis];
    int outer_count = count_outer_axes(reduced, shape->rank, reduced_count);
    int kept = 0, next_reduced = outer_count;
    reduction->outer = reduction->reduced = reduction->inner = 1;
    for (int axis = 0; axis < shape->rank; axis++) {
        if (reduced[axis]) {
            reducer->order[next_reduced++] = axis;
            reduction->reduced *= shape->lengths[axis];
        } else if (kept < outer_count) {
            reducer->order[kept++] = axis;
            reduction->outer *= shape->lengths[axis];
        } else {
            reducer->order[reduced_count + kept++] = axis;
            reduction->inner *= shape->lengths[axis];
        }
    }
}

// Reads axis= and keepdims=, for an array or a selection. `x` may be VALUE_FAILED.
static bool read_reducer(struct call *call, struct value x, struct reducer *reducer) {
    if (!x.node)
        return false;
    struct shape shape = selection_shape(x);
    *reducer = (struct reducer){.builder = call->builder,
                                .reduction.kind = (enum reduction_kind)call->operation->variant};
    struct integers axes = call_axes(call, "axis", &shape, false);
    bool keep = call_boolean(call, "keepdims"), *reduced = reducer->reduced;
    if (builder_failed(call->builder))
        return false;
    // A selection's axis 0 stands for the dense array's axes up to `last_masked`.
    const struct shape *dense = &x.node->shape;
    int last_masked = dense->rank - shape.rank;
    for (int i = 0; i < axes.count; i++)
        reduced[last_masked + axes.items[i]] = true;
    for (int axis = 0; axis < dense->rank; axis++) {
        if (axis < last_masked)
            reduced[axis] = reduced[last_masked];
        if (!reduced[axis] || (keep && axis >= last_masked))
            reducer->result.lengths[reducer->result.rank++] =
                reduced[axis] ? 1 : dense->lengths[axis];
    }
    reducer->kept_mask = reduced[0] ? NULL : x.mask;
    arrange_axes(reducer, dense);
    return true;
}

static struct value result_of(const struct reducer *reducer, const struct node *result) {
    return reducer->kept_mask ? value_from_selection(result, reducer->kept_mask)
                              : value_from_node(result);
}

// Reduces x in the order in which its operands are stored. Returns NULL if that is no better.
static const struct node *reduce_in_stored_order(const struct reducer *reducer,
                                                 const struct node *x, const struct node *mask) {
    struct builder *builder = reducer->builder;
    int order[MAX_DIMENSIONS], back[MAX_DIMENSIONS];
    if (builder_failed(builder) || !stored_order_find(builder, x, mask, order))
        return NULL;
    struct reducer turned = {.reduction = reducer->reduction, .result.rank = x->shape.rank};
    struct shape counted = x->shape; // the axes that a position counts along
    for (int axis = 0; axis < x->shape.rank; axis++) {
        int from = order[axis];
        back[from] = axis;
        turned.reduced[axis] = reducer->reduced[from];
        turned.result.lengths[axis] = reducer->reduced[from] ? 1 : x->shape.lengths[from];
        counted.lengths[from] = reducer->reduced[from] ? x->shape.lengths[from] : 1;
    }
    if (wants_position(reducer->reduction.kind) && !stored_order_is_plain(&counted, order))
        return NULL;
    x = stored_order_apply(builder, x, order);
    mask = mask ? stored_order_apply(builder, mask, order) : NULL;
    if (builder_failed(builder))
        return NULL;
    arrange_axes(&turned, &x->shape);
    if (!stored_order_is_plain(&x->shape, turned.order) ||
        !long_rows_reduce_is_light(x, mask, turned.reduction))
        return NULL;
    const struct node *result =
        long_rows_reduce(builder, x, mask, &turned.result, turned.reduction);
    return graph_reshape(builder, graph_transpose(builder, result, back), &reducer->result);
}

static const struct node *reduce(const struct reducer *reducer, const struct node *x,
                                 const struct node *mask) {
    struct builder *builder = reducer->builder;
    const struct node *result = reduce_in_stored_order(reducer, x, mask);
    if (result)
        return result;
    x = graph_transpose(builder, x, reducer->order);
    mask = graph_transpose(builder, mask, reducer->order);
    return long_rows_reduce(builder, x, mask, &reducer->result, reducer->reduction);
}

static const struct node *reduce_by_parts(const struct reducer *reducer, const struct node *x,
                                          const struct node *mask) {
    struct builder *builder = reducer->builder;
    const struct node *real = reduce(reducer, graph_unary(builder, SCALAR_REAL, x), mask);
    const struct node *imaginary = reduce(reducer, graph_unary(builder, SCALAR_IMAG, x), mask);
    enum reduction_kind kind = reducer->reduction.kind;
    enum scalar_op join = kind == REDUCE_VAR   ? SCALAR_ADD
                          : kind == REDUCE_STD ? SCALAR_HYPOT
                                               : SCALAR_COMPLEX;
    return graph_binary(builder, join, real, imaginary);
}

static struct value reduce_moments(struct call *call, bool skip_nan) {
    struct builder *builder = call->builder;
    struct value operand = call_array_or_selection(call, "x");
    struct reducer reducer;
    if (!read_reducer(call, operand, &reducer))
        return value_from_node(NULL);
    const struct node *x = selection_fill(builder, operand, 0), *mask = NULL;
    if (!x)
        return value_from_node(NULL);
    enum reduction_kind kind = reducer.reduction.kind;
    if (kind == REDUCE_VAR || kind == REDUCE_STD)
        reducer.reduction.ddof = call_integer(call, "ddof");
    if (reducer.reduction.ddof < 0)
        return call_fail(call, "ddof", "ddof must not be negative");
    enum dtype dtype = call_dtype(call, "dtype", x->dtype);
    if (dtypes[x->dtype].kind == KIND_COMPLEX && dtypes[dtype].kind != KIND_COMPLEX)
        return call_fail(call, "dtype", "dtype must be complex for %s", dtypes[x->dtype].name);
    if (kind != REDUCE_SUM && call_has(call, "dtype") && dtypes[dtype].kind < KIND_FLOAT)
        return call_fail(call, "dtype", "dtype must be a float type, not %s", dtypes[dtype].name);
    if (kind != REDUCE_SUM && !reducer.kept_mask)
        mask = selection_spread(builder, operand);
    if (skip_nan && dtypes[x->dtype].kind >= KIND_FLOAT) {
        const struct node *missing = graph_unary(builder, SCALAR_ISNAN, x);
        x = graph_where(builder, missing, graph_filled(builder, x->dtype, &x->shape, 0), x);
        const struct node *present = graph_unary(builder, SCALAR_INVERT, missing);
        if (kind != REDUCE_SUM)
            mask = mask ? graph_binary(builder, SCALAR_AND, mask, present) : present;
    }
    x = graph_cast(builder, x, dtype);
    if (dtypes[dtype].kind == KIND_COMPLEX)
        return result_of(&reducer, reduce_by_parts(&reducer, x, mask));
    const struct node *result = reduce(&reducer, x, mask);
    return result_of(&reducer,
                     call_has(call, "dtype") ? graph_cast(builder, result, dtype) : result);
}

struct value op_reduce(struct call *call) {
    return reduce_moments(call, false);
}

struct value op_reduce_numbers(struct call *call) {
    return reduce_moments(call, true);
}

// Tells whether the call looks like Python's max(a, b), which here reads as an array and an axis.
static bool looks_like_python(const struct call *call, const struct node *x) {
    struct value axis = value_weakened(call_value(call, "axis"));
    return call->positional_count > 1 &&
           (axis.kind == VALUE_ARRAY || (value_is_weak(axis) && x->shape.rank == 0));
}

// Builds min or max over a selection's axis 0.
static struct value extreme_of_kept(struct call *call, const struct reducer *reducer,
                                    struct value selection) {
    struct builder *builder = call->builder;
    enum reduction_kind kind = reducer->reduction.kind;
    if (wants_position(kind))
        return call_fail(call, "x",
                         "positions within a selection are not supported; for the position in x, "
                         "write %s(where(mask, x, %s))",
                         call->operation->name, wants_smallest(kind) ? "inf" : "-inf");
    // Infinities saturate to the ends of an integer type.
    double neutral = skips_nan(kind) ? NAN : wants_smallest(kind) ? INFINITY : -INFINITY;
    if (selection.node->dtype == DTYPE_BOOL)
        neutral = wants_smallest(kind);
    const struct node *result = reduce(reducer, selection_fill(builder, selection, neutral), NULL);
    const struct node *empty =
        graph_all(builder, graph_unary(builder, SCALAR_INVERT, selection.mask));
    return value_from_node(graph_guard(builder, result, empty,
                                       wants_smallest(kind)
                                           ? "min of nothing (an empty selection)"
                                           : "max of nothing (an empty selection)"));
}

struct value op_extreme(struct call *call) {
    enum reduction_kind kind = (enum reduction_kind)call->operation->variant;
    struct value operand = call_array_or_selection(call, "x");
    const struct node *x = operand.node;
    if (x && (kind == REDUCE_MIN || kind == REDUCE_MAX) && looks_like_python(call, x))
        return call_fail(call, "axis", "the second argument is an axis; for two values, write %s",
                         kind == REDUCE_MIN ? "minimum(a, b)" : "maximum(a, b)");
    if (x && (kind == REDUCE_ARGMIN || kind == REDUCE_ARGMAX) && call_has(call, "axis"))
        call_axis(call, "axis", &x->shape); // fails for a tuple of axes
    struct reducer reducer;
    if (!read_reducer(call, operand, &reducer))
        return value_from_node(NULL);
    if (dtypes[x->dtype].kind == KIND_COMPLEX)
        return call_fail(call, "x", "complex numbers have no order; take abs(x) or real(x) first");
    if (reducer.reduction.reduced == 0)
        return value_fail(call->builder, "%s of nothing: the shape %s has no elements to reduce",
                          call->operation->name, shape_format(&x->shape).text);
    if (dtypes[x->dtype].kind != KIND_FLOAT && (kind == REDUCE_NANMIN || kind == REDUCE_NANMAX))
        reducer.reduction.kind = kind == REDUCE_NANMIN ? REDUCE_MIN : REDUCE_MAX;
    if (operand.mask && !reducer.kept_mask)
        return extreme_of_kept(call, &reducer, operand);
    return result_of(&reducer, reduce(&reducer, x, NULL));
}

struct value op_reduce_truth(struct call *call) {
    struct value operand = call_array_or_selection(call, "x");
    struct reducer reducer;
    if (!read_reducer(call, operand, &reducer))
        return value_from_node(NULL);
    const struct node *x =
        selection_fill(call->builder, operand, reducer.reduction.kind == REDUCE_MIN);
    return result_of(&reducer, reduce(&reducer, graph_cast(call->builder, x, DTYPE_BOOL), NULL));
}
