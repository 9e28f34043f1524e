// Builds an array's properties, and the functions that rearrange its elements.
#include <inttypes.h>

#include "job/ops/ops.h"

// Returns a length, marked as a param: the next run's input may be longer, and should reuse the
// kernels.
static struct value length_value(int64_t length) {
    struct value value = value_from_integer(length);
    value.from_param = true;
    return value;
}

static struct value shape_value(struct builder *builder, const struct shape *shape) {
    struct value *items = builder_allocate(builder, (size_t)shape->rank, sizeof *items);
    for (int axis = 0; items && axis < shape->rank; axis++)
        items[axis] = length_value(shape->lengths[axis]);
    return value_from_items(items, (size_t)shape->rank);
}

struct value op_property(struct call *call) {
    enum property property = (enum property)call->operation->variant;
    struct value owner = call->arguments[0].value;
    if (property == PROPERTY_LENGTH && owner.kind == VALUE_TUPLE)
        return value_from_integer((wide_integer)owner.count);
    const struct node *x = value_to_node(call->builder, owner);
    if (!x)
        return value_from_node(NULL);
    switch (property) {
    case PROPERTY_LENGTH:
        if (x->shape.rank == 0)
            return call_fail(call, "x", "%s has no length", value_describe(owner).text);
        return length_value(x->shape.lengths[0]);
    case PROPERTY_SHAPE:
        return shape_value(call->builder, &x->shape);
    case PROPERTY_SIZE:
        return length_value(shape_elements(&x->shape));
    case PROPERTY_RANK:
        return value_from_integer(x->shape.rank);
    case PROPERTY_DTYPE:
        break;
    }
    return (struct value){.kind = VALUE_DTYPE, .dtype = x->dtype};
}

struct value op_reshape(struct call *call) {
    const struct node *x = call_array(call, "x");
    struct integers lengths = call_integers(call, "shape");
    if (builder_failed(call->builder))
        return value_from_node(NULL);
    struct shape shape = {.rank = lengths.count};
    int unknown = -1;
    for (int axis = 0; axis < shape.rank; axis++) {
        if (lengths.items[axis] < -1 || (lengths.items[axis] == -1 && unknown >= 0))
            return call_fail(call, "shape", "lengths must not be negative, except for one -1");
        if (lengths.items[axis] == -1)
            unknown = axis;
        shape.lengths[axis] = unknown == axis ? 1 : lengths.items[axis];
    }
    if (unknown >= 0 && builder_check_shape(call->builder, &shape)) {
        int64_t known = shape_elements(&shape), elements = shape_elements(&x->shape);
        shape.lengths[unknown] = -1;
        if (known == 0 || elements % known != 0)
            return value_fail(call->builder, "cannot reshape %s into %s",
                              shape_format(&x->shape).text, shape_format(&shape).text);
        shape.lengths[unknown] = elements / known;
    }
    return value_from_node(graph_reshape(call->builder, x, &shape));
}

struct value op_transpose(struct call *call) {
    const struct node *x = value_to_node(call->builder, call->arguments[0].value);
    if (!x)
        return value_from_node(NULL);
    int rank = x->shape.rank, order[MAX_DIMENSIONS];
    struct integers axes = call_axes(call, "axes", &x->shape, false);
    if (axes.count != rank)
        return call_fail(call, "axes", "axes must name each axis of the shape %s once",
                         shape_format(&x->shape).text);
    for (int axis = 0; axis < rank; axis++)
        order[axis] = call_has(call, "axes") ? (int)axes.items[axis] : rank - 1 - axis;
    return value_from_node(graph_transpose(call->builder, x, order));
}

struct value op_sliding_window_view(struct call *call) {
    const struct node *x = call_array(call, "x");
    if (!x)
        return value_from_node(NULL);
    struct integers windows = call_integers(call, "window_shape");
    struct integers axes = call_axes(call, "axis", &x->shape, true);
    if (windows.count != axes.count)
        return call_fail(call, "window_shape",
                         "window_shape has %d lengths for %d axes of the shape %s; name the axes, "
                         "as in axis=-1",
                         windows.count, axes.count, shape_format(&x->shape).text);
    if (x->shape.rank + windows.count > MAX_DIMENSIONS)
        return call_fail(call, "window_shape", "the result is past the limit of %d dimensions",
                         MAX_DIMENSIONS);
    struct shape shape = x->shape;
    struct view view = view_identity(&shape);
    for (int i = 0; i < windows.count; i++) {
        int64_t axis = axes.items[i], window = windows.items[i];
        if (window < 0 || window > shape.lengths[axis])
            return call_fail(call, "window_shape",
                             "a window of %" PRId64 " does not fit axis %" PRId64
                             " of the shape %s",
                             window, axis, shape_format(&x->shape).text);
        shape.lengths[axis] -= window - 1;
        shape.lengths[shape.rank] = window;
        view.strides[shape.rank++] = view.strides[axis];
    }
    return value_from_node(graph_view(call->builder, x, &shape, view));
}
