// Builds pad. On each axis in turn, it joins the array with a border on either side.
#include "job/ops/join.h"
#include "job/ops/ops.h"
#include "job/ops/take.h"

enum pad_mode {
    PAD_CONSTANT,
    PAD_EDGE,
    PAD_REFLECT,
    PAD_SYMMETRIC,
    PAD_WRAP,
    PAD_MODE_COUNT,
};

struct border {
    enum pad_mode mode;
    int axis;
    bool after;
    int64_t width;
};

// Returns what an argument holds for one border, as if the argument were broadcast to (rank, 2).
static struct value read_for_border(struct call *call, const char *name, int rank,
                                    const struct border *border) {
    struct value value = call_value(call, name);
    bool by_axis = value.kind == VALUE_TUPLE && value.count && value.items[0].kind == VALUE_TUPLE;
    bool fits = !by_axis || value.count == 1 || value.count == (size_t)rank;
    if (by_axis && fits)
        value = value.items[value.count == 1 ? 0 : border->axis];
    if (value.kind == VALUE_TUPLE && (value.count == 1 || value.count == 2))
        value = value.items[value.count == 2 && border->after];
    if (!fits || value.kind == VALUE_TUPLE ||
        (value.kind == VALUE_ARRAY && value.node->shape.rank > 0))
        return call_fail(call, name,
                         "%s must be a number, a pair (before, after), or a pair for each of the "
                         "%d axes",
                         name, rank);
    return value;
}

static int64_t read_width(struct call *call, int rank, const struct border *border) {
    int64_t width = 0;
    value_to_int64(call->builder, read_for_border(call, "pad_width", rank, border),
                   "pad: pad_width", &width);
    if (width < 0 || width > MAX_ELEMENTS)
        call_fail(call, "pad_width", "pad_width must be from 0 to 2^48");
    return width;
}

static const struct node *build_integer(struct builder *builder, int64_t integer) {
    return graph_constant(builder, DTYPE_INT64, &(struct shape){0},
                          (struct constant){.value.i64 = integer, .from_param = true});
}

// Builds a border that is wider than the array. It runs through the array several times, which no
// single view can, so it is taken by indices.
static const struct node *repeating_border(struct builder *builder, const struct node *x,
                                           const struct border *border) {
    int64_t length = x->shape.lengths[border->axis];
    int64_t period =
        border->mode == PAD_WRAP ? length : 2 * (length - (border->mode == PAD_REFLECT));
    const struct node *index =
        graph_generator(builder, DTYPE_INT64, &(struct shape){1, {border->width}},
                        (struct generator){.kind = GENERATOR_INDEX});
    index = graph_binary(builder, SCALAR_ADD, index,
                         build_integer(builder, border->after ? length : -border->width));
    index = graph_binary(builder, SCALAR_REMAINDER, index, build_integer(builder, period));
    if (border->mode != PAD_WRAP) {
        const struct node *mirror =
            build_integer(builder, period - (border->mode == PAD_SYMMETRIC));
        index = graph_binary(builder, SCALAR_MINIMUM, index,
                             graph_binary(builder, SCALAR_SUBTRACT, mirror, index));
    }
    return take_by_indices(builder, x, value_from_node(index), border->axis).node;
}

static const struct node *copied_border(struct builder *builder, const struct node *x,
                                        const struct border *border, const struct shape *shape) {
    int64_t length = x->shape.lengths[border->axis], width = border->width;
    int64_t skipped = border->mode == PAD_REFLECT, first = 0, step = 0;
    if (border->mode == PAD_EDGE || length == 1) {
        first = border->after ? length - 1 : 0;
    } else if (width > length - skipped) {
        return repeating_border(builder, x, border);
    } else if (border->mode == PAD_WRAP) {
        first = border->after ? 0 : length - width;
        step = 1;
    } else {
        first = border->after ? length - 1 - skipped : width - 1 + skipped;
        step = -1;
    }
    struct view view = view_identity(&x->shape);
    view.offset = first * view.strides[border->axis];
    view.strides[border->axis] *= step;
    return graph_view(builder, x, shape, view);
}

static const struct node *build_border(struct call *call, const struct node *x,
                                       struct border border) {
    struct builder *builder = call->builder;
    struct shape shape = x->shape;
    shape.lengths[border.axis] = border.width = read_width(call, shape.rank, &border);
    if (!builder_check_shape(builder, &shape))
        return NULL;
    if (border.mode == PAD_CONSTANT) {
        struct value value = call_has(call, "constant_values")
                                 ? read_for_border(call, "constant_values", shape.rank, &border)
                                 : value_from_bool(false);
        return graph_broadcast(builder, value_to_typed_node(builder, value, x->dtype), &shape);
    }
    if (border.width > 0 && x->shape.lengths[border.axis] == 0)
        return call_fail(call, "x", "axis %d is empty, and only mode='constant' can pad that",
                         border.axis)
            .node;
    if (shape_elements(&shape) == 0)
        return graph_filled(builder, x->dtype, &shape, 0);
    return copied_border(builder, x, &border, &shape);
}

struct value op_pad(struct call *call) {
    static const char *const modes[] = {"constant", "edge", "reflect", "symmetric", "wrap"};
    const struct node *x = call_array(call, "x");
    enum pad_mode mode = (enum pad_mode)call_choice(call, "mode", modes, PAD_MODE_COUNT);
    if (mode != PAD_CONSTANT && call_has(call, "constant_values"))
        return call_fail(call, "constant_values", "constant_values needs mode='constant'");
    for (int axis = 0; x && axis < x->shape.rank; axis++) {
        const struct node *before = build_border(call, x, (struct border){mode, axis, false, 0});
        const struct node *after = build_border(call, x, (struct border){mode, axis, true, 0});
        x = join_arrays(call->builder, (const struct node *[]){before, x, after}, 3, axis);
    }
    return value_from_node(x);
}
