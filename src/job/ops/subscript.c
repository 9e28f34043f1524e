// x[...]: NumPy's basic indexing of arrays, and Python's of tuples such as x.shape.
#include <inttypes.h>
#include <stdlib.h>

#include "job/ops/ops.h"

// The positions that an index picks on one axis.
struct picked {
    int64_t first, step, count;
};

// Python clamps a slice's ends instead of refusing them. Going backwards, -1 is before the start.
static int64_t read_end(struct builder *builder, struct value end, int64_t length, bool backwards,
                        int64_t otherwise) {
    int64_t position = 0;
    if (end.kind == VALUE_NONE || !value_to_int64(builder, end, "a slice's end", &position))
        return otherwise;
    if (position < 0)
        position += length;
    return min_int64(max_int64(position, -backwards), length - backwards);
}

static struct picked pick_slice(struct builder *builder, struct value slice, int64_t length) {
    int64_t step = 1;
    if (slice.items[2].kind != VALUE_NONE)
        value_to_int64(builder, slice.items[2], "a slice's step", &step);
    if (step == 0) {
        builder_fail(builder, "a slice's step must not be zero");
        return (struct picked){0};
    }
    // A longer step picks the same one element, and could overflow a stride.
    bool backwards = step < 0;
    int64_t stride = step < -length || step > length ? max_int64(length, 1) : llabs(step);
    int64_t first =
        read_end(builder, slice.items[0], length, backwards, backwards ? length - 1 : 0);
    int64_t stop = read_end(builder, slice.items[1], length, backwards, backwards ? -1 : length);
    int64_t span = max_int64(backwards ? first - stop : stop - first, 0);
    return (struct picked){first, backwards ? -stride : stride, divide_up(span, stride)};
}

// `owner` completes "out of range for ...".
static struct picked pick(struct builder *builder, struct value index, int64_t length,
                          const char *owner) {
    if (index.kind == VALUE_SLICE)
        return pick_slice(builder, index, length);
    int64_t position = 0;
    if (index.kind == VALUE_TUPLE || value_weakened(index).kind == VALUE_ARRAY)
        builder_fail(builder,
                     "an index must be an integer or a slice; indexing by %s is not "
                     "supported",
                     value_describe(index).text);
    else if (value_to_int64(builder, index, "an index", &position) &&
             (position < -length || position >= length))
        builder_fail(builder, "index %" PRId64 " is out of range for %s", position, owner);
    if (builder_failed(builder))
        return (struct picked){0};
    return (struct picked){position < 0 ? position + length : position, 0, 1};
}

static struct value subscript_tuple(struct builder *builder, struct value tuple,
                                    struct value indices) {
    if (indices.count != 1)
        return value_fail(builder, "a list takes one index, not %zu", indices.count);
    struct picked picked =
        pick(builder, indices.items[0], (int64_t)tuple.count, value_describe(tuple).text);
    struct value *items = builder_allocate(builder, (size_t)picked.count, sizeof *items);
    if (!items || builder_failed(builder))
        return value_from_node(NULL);
    for (int64_t i = 0; i < picked.count; i++) {
        items[i] = tuple.items[picked.first + i * picked.step];
        items[i].from_param |= indices.items[0].from_param;
    }
    if (indices.items[0].kind == VALUE_SLICE)
        return value_from_items(items, (size_t)picked.count);
    return items[0];
}

// How many axes `...` stands for, or -1 after a failure.
static int count_unindexed(struct builder *builder, const struct shape *shape,
                           struct value indices) {
    int64_t indexed = 0, ellipses = 0, rank = shape->rank;
    for (size_t i = 0; i < indices.count; i++) {
        enum value_kind kind = indices.items[i].kind;
        ellipses += kind == VALUE_ELLIPSIS;
        indexed += kind != VALUE_ELLIPSIS && kind != VALUE_NONE;
        if (kind != VALUE_ELLIPSIS && kind != VALUE_SLICE)
            rank += kind == VALUE_NONE ? 1 : -1;
    }
    if (ellipses > 1)
        builder_fail(builder, "a subscript can have only one '...'");
    else if (indexed > shape->rank)
        builder_fail(builder, "too many indices for the shape %s", format_shape(shape).text);
    else if (rank > MAX_DIMENSIONS)
        builder_fail(builder, "the result is past the limit of %d dimensions", MAX_DIMENSIONS);
    return builder_failed(builder) ? -1 : shape->rank - (int)indexed;
}

static void add_axis(struct shape *shape, struct view *view, int64_t length, int64_t stride) {
    shape->lengths[shape->rank] = length;
    view->strides[shape->rank++] = stride;
}

static const struct node *subscript_array(struct builder *builder, const struct node *x,
                                          struct value indices) {
    int unindexed = count_unindexed(builder, &x->shape, indices), axis = 0;
    if (unindexed < 0)
        return NULL;
    struct view whole = view_identity(&x->shape), view = {0};
    struct shape shape = {0};
    for (size_t i = 0; i < indices.count; i++) {
        struct value index = indices.items[i];
        if (index.kind == VALUE_NONE) {
            add_axis(&shape, &view, 1, 0);
        } else if (index.kind == VALUE_ELLIPSIS) {
            for (int end = axis + unindexed; axis < end; axis++)
                add_axis(&shape, &view, x->shape.lengths[axis], whole.strides[axis]);
        } else {
            struct label owner =
                format_label("axis %d of the shape %s", axis, format_shape(&x->shape).text);
            struct picked picked = pick(builder, index, x->shape.lengths[axis], owner.text);
            view.offset += picked.first * whole.strides[axis];
            if (index.kind == VALUE_SLICE)
                add_axis(&shape, &view, picked.count, picked.step * whole.strides[axis]);
            axis++;
        }
    }
    for (; axis < x->shape.rank; axis++)
        add_axis(&shape, &view, x->shape.lengths[axis], whole.strides[axis]);
    return build_view(builder, x, &shape, view);
}

struct value op_subscript(struct call *call) {
    struct value owner = call->arguments[0].value, indices = call->arguments[1].value;
    if (owner.kind == VALUE_TUPLE)
        return subscript_tuple(call->builder, owner, indices);
    if (owner.kind != VALUE_ARRAY)
        return value_fail(call->builder, "cannot index %s", value_describe(owner).text);
    return value_from_node(subscript_array(call->builder, owner.node, indices));
}
