// Builds quantile, percentile and median. Each finds two neighbouring elements in sorted order, and
// combines them with NumPy's own arithmetic.
#include <math.h>

#include "job/language/typing.h"
#include "job/ops/ops.h"
#include "job/ops/order_statistics.h"

// The time to put the wanted ranks in order grows with the square of their number.
#define MAX_QUANTILES 1024

static const struct shape scalar = {0};

// A sample is the data, arranged for order_statistics_find.
struct sample {
    struct builder *builder;
    const struct node *x;
    const struct node *count; // the number of elements in each lane, as an int64 scalar
    bool reduces_selection;
    const struct node *kept_mask; // the mask, if x is a selection whose axis 0 is kept
    struct lanes lanes;
    struct shape kept; // the result's shape for one q
};

// Makes the reduced axes adjacent. Axis 0 stays in front, so that x still streams by rows.
static void arrange_lanes(struct sample *sample, const bool reduced[]) {
    const struct shape *shape = &sample->x->shape;
    int first = 0, order[MAX_DIMENSIONS], placed = 0;
    while (first < shape->rank && !reduced[first])
        first++;
    int64_t *lengths[] = {&sample->lanes.outer, &sample->lanes.reduced, &sample->lanes.inner};
    for (int part = 0; part < 3; part++) {
        *lengths[part] = 1;
        for (int axis = 0; axis < shape->rank; axis++) {
            if (part != (reduced[axis] ? 1 : axis < first ? 0 : 2))
                continue;
            *lengths[part] *= shape->lengths[axis];
            order[placed++] = axis;
        }
    }
    sample->x = graph_transpose(sample->builder, sample->x, order);
}

// Returns op(a, number), in the type of a.
static const struct node *with_number(struct builder *builder, enum scalar_op op,
                                      const struct node *a, double number) {
    return a ? graph_binary(builder, op, a, graph_filled(builder, a->dtype, &scalar, number))
             : NULL;
}

static bool read_sample(struct call *call, struct sample *sample) {
    struct builder *builder = call->builder;
    const struct node *mask = NULL, *x = call_selected(call, "x", &mask);
    if (!x)
        return false;
    if (dtypes[x->dtype].kind == KIND_COMPLEX)
        call_fail(call, "x", "complex numbers have no order; take abs(x) or real(x) first");
    struct integers axes = call_axes(call, "axis", &x->shape, false);
    bool keep = call_boolean(call, "keepdims"), reduced[MAX_DIMENSIONS] = {false};
    for (int i = 0; i < axes.count; i++)
        reduced[axes.items[i]] = true;
    *sample = (struct sample){.builder = builder, .x = x, .reduces_selection = mask && reduced[0]};
    // What is not selected sorts last, beyond every rank that is asked for.
    if (sample->reduces_selection)
        sample->x = order_statistics_fill(builder, x, mask, true);
    else if (mask)
        sample->kept_mask = graph_reshape(builder, call_array_or_selection(call, "x").mask,
                                          &(struct shape){1, {x->shape.lengths[0]}});
    if (builder_failed(builder))
        return false;
    for (int axis = 0; axis < x->shape.rank; axis++)
        if (keep || !reduced[axis])
            sample->kept.lengths[sample->kept.rank++] = reduced[axis] ? 1 : x->shape.lengths[axis];
    arrange_lanes(sample, reduced);
    if (sample->reduces_selection)
        sample->count =
            with_number(builder, SCALAR_FLOOR_DIVIDE, graph_total(builder, REDUCE_SUM, mask),
                        (double)sample->lanes.inner);
    else
        sample->count = graph_filled(builder, DTYPE_INT64, &scalar, (double)sample->lanes.reduced);
    return !builder_failed(builder);
}

// Reshapes the result to the axis of q, if q is a list, and then the kept axes.
static struct value result_of(const struct sample *sample, struct shape shape,
                              const struct node *result) {
    for (int axis = 0; axis < sample->kept.rank; axis++)
        shape.lengths[shape.rank++] = sample->kept.lengths[axis];
    result = graph_reshape(sample->builder, result, &shape);
    return sample->kept_mask ? value_from_selection(result, sample->kept_mask)
                             : value_from_node(result);
}

static const struct node *last_rank(const struct sample *sample) {
    struct builder *builder = sample->builder;
    return with_number(builder, SCALAR_MAXIMUM,
                       with_number(builder, SCALAR_SUBTRACT, sample->count, 1), 0);
}

// Finds the elements of two sets of int64 ranks, each a scalar or a list. Both results have the
// shape (ranks, lanes). They are views that step by whole lanes, so they need the same span of the
// search's result, which is computed once.
static bool find_neighbours(const struct sample *sample, const struct node *lower,
                            const struct node *upper, const struct node *neighbours[2]) {
    static const uint8_t is_upper[] = {false, true};
    struct builder *builder = sample->builder;
    const struct node *which =
        graph_values(builder, DTYPE_BOOL, &(struct shape){2, {2, 1}}, is_upper);
    const struct node *ranks = graph_binary(
        builder, SCALAR_MINIMUM, graph_where(builder, which, upper, lower), last_rank(sample));
    // A q out of range fails its guard, but the run notices that later. Until then its rank must
    // not lead outside the lane.
    ranks = with_number(builder, SCALAR_MAXIMUM, ranks, 0);
    const struct node *found = order_statistics_find(builder, sample->x, sample->lanes, ranks);
    if (!found)
        return false;
    int64_t count = shape_elements(&lower->shape);
    struct shape shape = {2, {count, shape_elements(&sample->kept)}};
    for (int side = 0; side < 2; side++) {
        struct view view = {.offset = side * count, .strides = {1, 2 * count}};
        neighbours[side] = graph_view(builder, found, &shape, view);
    }
    return !builder_failed(builder);
}

struct value op_median(struct call *call) {
    struct builder *builder = call->builder;
    struct sample sample;
    if (!read_sample(call, &sample))
        return value_from_node(NULL);
    enum dtype dtype = sample.x->dtype == DTYPE_FLOAT32 ? DTYPE_FLOAT32 : DTYPE_FLOAT64;

    if (sample.lanes.reduced == 0)
        return result_of(&sample, scalar, graph_filled(builder, dtype, &sample.kept, NAN));
    const struct node *middle[2];
    const struct node *lower = with_number(builder, SCALAR_RIGHT_SHIFT, last_rank(&sample), 1);
    const struct node *upper = with_number(builder, SCALAR_RIGHT_SHIFT, sample.count, 1);
    if (!find_neighbours(&sample, lower, upper, middle))
        return value_from_node(NULL);
    // NumPy takes the mean of one or two elements, with a sum that starts at +0.
    const struct node *one =
        with_number(builder, SCALAR_ADD, graph_cast(builder, middle[0], dtype), 0);
    const struct node *two =
        graph_binary(builder, SCALAR_ADD, one, graph_cast(builder, middle[1], dtype));
    two = with_number(builder, SCALAR_DIVIDE, two, 2);
    if (!sample.reduces_selection)
        return result_of(&sample, scalar, sample.lanes.reduced % 2 ? one : two);
    const struct node *median =
        graph_where(builder, graph_binary(builder, SCALAR_EQUAL, lower, upper), one, two);
    return result_of(&sample, scalar,
                     graph_where(builder, with_number(builder, SCALAR_EQUAL, sample.count, 0),
                                 graph_filled(builder, dtype, &scalar, NAN), median));
}

// A q that is written in the job is checked now, and any other in the run.
static const struct node *check_q(struct call *call, const struct node *q) {
    struct builder *builder = call->builder;
    int most = call->operation->variant;
    if (q->kind != NODE_CONSTANT && q->kind != NODE_VALUES) {
        const struct node *valid =
            graph_binary(builder, SCALAR_AND, with_number(builder, SCALAR_LESS_EQUAL, q, most),
                         graph_binary(builder, SCALAR_LESS_EQUAL,
                                      graph_filled(builder, q->dtype, &scalar, 0), q));
        return graph_guard(builder, q, graph_unary(builder, SCALAR_INVERT, valid),
                           "a q out of range");
    }
    for (int64_t i = 0; i < shape_elements(&q->shape); i++) {
        union element element =
            q->kind == NODE_VALUES ? dtype_element_at(q->dtype, q->values, i) : q->constant.value;
        double number = graph_cast_element(q->dtype, DTYPE_FLOAT64, element).f64;
        if (!(number >= 0 && number <= most))
            return call_fail(call, "q", "q must be from 0 to %d, not %s", most,
                             dtype_format_element(q->dtype, element).text)
                .node;
    }
    return q;
}

// Reads q, and scales it to the range from 0 to 1.
static const struct node *read_q(struct call *call, const struct sample *sample) {
    const struct node *q = call_array(call, "q");
    if (!q)
        return NULL;
    if (q->shape.rank > 1 || shape_elements(&q->shape) > MAX_QUANTILES ||
        dtypes[q->dtype].kind == KIND_COMPLEX)
        return call_fail(call, "q", "q must be a real number or a list of up to %d, not %s",
                         MAX_QUANTILES, value_describe(value_from_node(q)).text)
            .node;
    if (q->shape.rank > 0 && sample->kept_mask)
        return call_fail(call, "q", "q must be one number where a selection keeps its axis 0").node;
    if (q->shape.rank + sample->kept.rank > MAX_DIMENSIONS)
        return call_fail(call, "q", "the result is past the limit of %d dimensions", MAX_DIMENSIONS)
            .node;
    q = check_q(call, q);
    if (!q || call->operation->variant == 1)
        return q;
    q = graph_cast(call->builder, q, q->dtype == DTYPE_FLOAT32 ? DTYPE_FLOAT32 : DTYPE_FLOAT64);
    return with_number(call->builder, SCALAR_DIVIDE, q, call->operation->variant);
}

// Interpolates as NumPy's _lerp does: it starts from the nearer of the two ends, and takes their
// difference in their own type.
static const struct node *interpolate(struct builder *builder, const struct node *const ends[2],
                                      const struct node *share, enum dtype dtype) {
    const struct node *gap =
        graph_cast(builder, graph_binary(builder, SCALAR_SUBTRACT, ends[1], ends[0]), dtype);
    const struct node *rest = graph_binary(builder, SCALAR_SUBTRACT,
                                           graph_filled(builder, share->dtype, &scalar, 1), share);
    const struct node *rise =
        graph_binary(builder, SCALAR_MULTIPLY, gap, graph_cast(builder, share, dtype));
    const struct node *fall =
        graph_binary(builder, SCALAR_MULTIPLY, gap, graph_cast(builder, rest, dtype));
    return graph_where(
        builder, with_number(builder, SCALAR_LESS, share, 0.5),
        graph_binary(builder, SCALAR_ADD, graph_cast(builder, ends[0], dtype), rise),
        graph_binary(builder, SCALAR_SUBTRACT, graph_cast(builder, ends[1], dtype), fall));
}

// Builds the quantile for a float q. The position is computed in the type of q.
static const struct node *linear_quantile(const struct sample *sample, const struct node *q,
                                          enum dtype dtype) {
    struct builder *builder = sample->builder;
    const struct node *last = last_rank(sample), *end = graph_cast(builder, last, q->dtype),
                      *ends[2];
    const struct node *position = graph_binary(builder, SCALAR_MULTIPLY, end, q);
    const struct node *below = graph_unary(builder, SCALAR_FLOOR, position);
    const struct node *above = with_number(builder, SCALAR_ADD, below, 1);
    const struct node *inside = graph_binary(builder, SCALAR_LESS, position, end);
    if (!find_neighbours(
            sample, graph_where(builder, inside, graph_cast(builder, below, DTYPE_INT64), last),
            graph_where(builder, inside, graph_cast(builder, above, DTYPE_INT64), last), ends))
        return NULL;
    // NumPy gives the last element the index -1, and measures the share from there. That decides
    // the sign of a zero.
    below = graph_where(builder, inside, below, graph_filled(builder, q->dtype, &scalar, -1));
    struct shape shape = {2, {shape_elements(&q->shape), 1}};
    const struct node *share =
        graph_reshape(builder, graph_binary(builder, SCALAR_SUBTRACT, position, below), &shape);
    return share ? interpolate(builder, ends, share, dtype) : NULL;
}

// Builds the quantile for an integer q, which is 0 or 1. It picks an element, which keeps its type.
static const struct node *extreme_quantile(const struct sample *sample, const struct node *q) {
    struct builder *builder = sample->builder;
    const struct node *ends[2], *rank = graph_binary(builder, SCALAR_MULTIPLY, last_rank(sample),
                                                     graph_cast(builder, q, DTYPE_INT64));
    return find_neighbours(sample, rank, rank, ends) ? ends[0] : NULL;
}

struct value op_quantile(struct call *call) {
    struct builder *builder = call->builder;
    struct sample sample;
    if (!read_sample(call, &sample))
        return value_from_node(NULL);
    call_choice(call, "method", (const char *const[]){"linear"}, 1);
    const struct node *q = read_q(call, &sample);
    if (builder_failed(builder))
        return value_from_node(NULL);
    if (sample.lanes.reduced == 0)
        return value_fail(builder, "%s of nothing: there are no elements to reduce",
                          call->operation->name);
    if (sample.reduces_selection)
        sample.count =
            graph_guard(builder, sample.count, with_number(builder, SCALAR_EQUAL, sample.count, 0),
                        "a quantile of nothing");
    if (dtypes[q->dtype].kind != KIND_FLOAT)
        return result_of(&sample, q->shape, extreme_quantile(&sample, q));
    if (sample.x->dtype == DTYPE_BOOL)
        return call_fail(call, "x", "bools cannot be interpolated; cast them, as in uint8(x)");
    struct value types[] = {value_from_node(sample.x), value_is_weak(call_value(call, "q"))
                                                           ? value_from_float(0)
                                                           : value_from_node(q)};
    return result_of(&sample, q->shape, linear_quantile(&sample, q, typing_common_dtype(types, 2)));
}
