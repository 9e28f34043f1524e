// Reductions over any axes, as the graph's one form: the middle axis of (outer, reduced, inner).
#include "job/ops/ops.h"

struct reducer {
    struct builder *builder;
    int order[MAX_DIMENSIONS]; // the transpose that makes the reduced axes adjacent
    struct shape result;
    struct reduction reduction;
};

// Kept axes stay in order, and axis 0 stays in front, so that the input still streams by rows.
// Returns the number of kept axes that come before the reduced ones.
static int count_outer_axes(const bool reduced[], int rank, int reduced_count) {
    int first = 0;
    while (first < rank && !reduced[first])
        first++;
    for (int axis = first; axis < first + reduced_count; axis++)
        if (!reduced[axis])
            return first == 0 ? 0 : rank - reduced_count;
    return first;
}

static void arrange_axes(struct reducer *reducer, const struct shape *shape, const bool reduced[],
                         int reduced_count) {
    struct reduction *reduction = &reducer->reduction;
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

// Reads axis= and keepdims=. `x` may be NULL after a failure.
static bool read_reducer(struct call *call, const struct node *x, struct reducer *reducer) {
    if (!x)
        return false;
    *reducer = (struct reducer){.builder = call->builder,
                                .reduction.kind = (enum reduction_kind)call->operation->variant};
    struct integers axes = call_axes(call, "axis", &x->shape, false);
    bool keep = call_boolean(call, "keepdims"), reduced[MAX_DIMENSIONS] = {false};
    if (builder_failed(call->builder))
        return false;
    for (int i = 0; i < axes.count; i++)
        reduced[axes.items[i]] = true;
    for (int axis = 0; axis < x->shape.rank; axis++)
        if (keep || !reduced[axis])
            reducer->result.lengths[reducer->result.rank++] =
                reduced[axis] ? 1 : x->shape.lengths[axis];
    arrange_axes(reducer, &x->shape, reduced, axes.count);
    return true;
}

static const struct node *reduce(const struct reducer *reducer, const struct node *x,
                                 const struct node *mask) {
    struct builder *builder = reducer->builder;
    x = build_transpose(builder, x, reducer->order);
    mask = build_transpose(builder, mask, reducer->order);
    return build_reduction(builder, x, mask, &reducer->result, reducer->reduction);
}

static const struct node *reduce_by_parts(const struct reducer *reducer, const struct node *x,
                                          const struct node *mask) {
    struct builder *builder = reducer->builder;
    const struct node *real = reduce(reducer, build_unary(builder, SCALAR_REAL, x), mask);
    const struct node *imaginary = reduce(reducer, build_unary(builder, SCALAR_IMAG, x), mask);
    enum reduction_kind kind = reducer->reduction.kind;
    enum scalar_op join = kind == REDUCE_VAR   ? SCALAR_ADD
                          : kind == REDUCE_STD ? SCALAR_HYPOT
                                               : SCALAR_COMPLEX;
    return build_binary(builder, join, real, imaginary);
}

static struct value reduce_moments(struct call *call, bool skip_nan) {
    struct builder *builder = call->builder;
    const struct node *x = call_array(call, "x"), *mask = NULL;
    struct reducer reducer;
    if (!read_reducer(call, x, &reducer))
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
    if (skip_nan && dtypes[x->dtype].kind >= KIND_FLOAT) {
        const struct node *missing = build_unary(builder, SCALAR_ISNAN, x);
        x = build_where(builder, missing, build_filled(builder, x->dtype, &x->shape, 0), x);
        if (kind != REDUCE_SUM)
            mask = build_unary(builder, SCALAR_INVERT, missing);
    }
    x = build_cast(builder, x, dtype);
    if (dtypes[dtype].kind == KIND_COMPLEX)
        return value_from_node(reduce_by_parts(&reducer, x, mask));
    const struct node *result = reduce(&reducer, x, mask);
    return value_from_node(call_has(call, "dtype") ? build_cast(builder, result, dtype) : result);
}

struct value op_reduce(struct call *call) {
    return reduce_moments(call, false);
}

struct value op_reduce_numbers(struct call *call) {
    return reduce_moments(call, true);
}

// Python's max(a, b) reads as an array and an axis.
static bool looks_like_python(const struct call *call, const struct node *x) {
    struct value axis = value_weakened(call_value(call, "axis"));
    return axis.kind == VALUE_ARRAY || (value_is_weak(axis) && x->shape.rank == 0);
}

struct value op_extreme(struct call *call) {
    enum reduction_kind kind = (enum reduction_kind)call->operation->variant;
    const struct node *x = call_array(call, "x");
    if (x && (kind == REDUCE_MIN || kind == REDUCE_MAX) && looks_like_python(call, x))
        return call_fail(call, "axis", "the second argument is an axis; for two values, write %s",
                         kind == REDUCE_MIN ? "minimum(a, b)" : "maximum(a, b)");
    if (x && (kind == REDUCE_ARGMIN || kind == REDUCE_ARGMAX) && call_has(call, "axis"))
        call_axis(call, "axis", &x->shape); // refuses a tuple
    struct reducer reducer;
    if (!read_reducer(call, x, &reducer))
        return value_from_node(NULL);
    if (dtypes[x->dtype].kind == KIND_COMPLEX)
        return call_fail(call, "x", "complex numbers have no order; take abs(x) or real(x) first");
    if (reducer.reduction.reduced == 0)
        return value_fail(call->builder, "%s of nothing: the shape %s has no elements to reduce",
                          call->operation->name, format_shape(&x->shape).text);
    if (dtypes[x->dtype].kind != KIND_FLOAT && (kind == REDUCE_NANMIN || kind == REDUCE_NANMAX))
        reducer.reduction.kind = kind == REDUCE_NANMIN ? REDUCE_MIN : REDUCE_MAX;
    return value_from_node(reduce(&reducer, x, NULL));
}

struct value op_reduce_truth(struct call *call) {
    const struct node *x = build_cast(call->builder, call_array(call, "x"), DTYPE_BOOL);
    struct reducer reducer;
    if (!read_reducer(call, x, &reducer))
        return value_from_node(NULL);
    return value_from_node(reduce(&reducer, x, NULL));
}
