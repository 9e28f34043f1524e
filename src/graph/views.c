// These are the constructors of the nodes that only rearrange elements.
#include "graph/builder.h"

#include <stdlib.h>

struct view view_identity(const struct shape *shape) {
    struct view view = {0};
    int64_t stride = 1;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        view.strides[axis] = shape->lengths[axis] == 1 ? 0 : stride;
        stride *= shape->lengths[axis];
    }
    return view;
}

// Reshapes and views address flat elements, so a reshape under one of them does nothing.
static const struct node *skip_reshape(const struct node *node) {
    return node->kind == NODE_RESHAPE ? node->inputs[0] : node;
}

const struct node *graph_reshape(struct builder *builder, const struct node *input,
                                 const struct shape *shape) {
    if (!input || !builder_check_shape(builder, shape))
        return NULL;
    if (shape_elements(shape) != shape_elements(&input->shape))
        return builder_fail(builder, "cannot reshape %s into %s", shape_format(&input->shape).text,
                            shape_format(shape).text);
    input = skip_reshape(input);
    if (shape_equal(shape, &input->shape))
        return input;
    if (input->kind == NODE_CONSTANT)
        return graph_constant(builder, input->dtype, shape, input->constant);
    struct node draft = {.kind = NODE_RESHAPE,
                         .dtype = input->dtype,
                         .shape = *shape,
                         .input_count = 1,
                         .inputs = {input}};
    return builder_intern(builder, &draft);
}

struct shaped_view {
    struct shape shape;
    struct view view;
};

// Returns a view of the same elements in the fewest axes. An axis that continues the next one is
// merged with it.
static struct shaped_view merge_axes(const struct node *node) {
    struct shaped_view merged = {.view.offset = node->view.offset};
    for (int axis = 0; axis < node->shape.rank; axis++) {
        int64_t length = node->shape.lengths[axis], stride = node->view.strides[axis];
        if (length == 1)
            continue;
        int last = merged.shape.rank - 1;
        if (last < 0 || merged.view.strides[last] != stride * length) {
            last = merged.shape.rank++;
            merged.shape.lengths[last] = 1;
        }
        merged.shape.lengths[last] *= length;
        merged.view.strides[last] = stride;
    }
    return merged;
}

// Rewrites `view`, which looks at the view `inner`, so that it looks at inner's input instead.
// Returns false if that is impossible. It is possible if each of inner's indices is linear in the
// new ones, that is, if no step carries over from one of inner's axes to another.
static bool compose(const struct node *inner, const struct shape *shape, struct view *view) {
    struct shaped_view under = merge_axes(inner);
    struct view composed = {.offset = under.view.offset};
    int64_t unit = 1;
    for (int axis = under.shape.rank - 1; axis >= 0; axis--) {
        int64_t length = under.shape.lengths[axis], stride = under.view.strides[axis];
        int64_t first = view->offset / unit % length, lowest = first, highest = first;
        for (int outer = 0; outer < shape->rank; outer++) {
            int64_t step = (view->offset + view->strides[outer]) / unit % length - first;
            int64_t steps = shape->lengths[outer] - 1;
            if (steps > 0 && llabs(step) > length / steps)
                return false;
            *(step < 0 ? &lowest : &highest) += step * steps;
            composed.strides[outer] += step * stride;
        }
        if (lowest < 0 || highest >= length)
            return false;
        composed.offset += first * stride;
        unit *= length;
    }
    *view = composed;
    return true;
}

// Cuts each axis of a view that runs through several of `inner`'s axes at their boundaries, as a
// flattened crop needs before it can be composed. Returns false if that takes too many axes.
static bool split_axes(const struct node *inner, const struct shaped_view *whole,
                       struct shaped_view *split) {
    struct shaped_view under = merge_axes(inner);
    *split = (struct shaped_view){.view.offset = whole->view.offset};
    for (int axis = 0; axis < whole->shape.rank; axis++) {
        int64_t length = whole->shape.lengths[axis], stride = whole->view.strides[axis];
        int64_t unit = shape_elements(&under.shape);
        for (int boundary = 0; length > 1; boundary++) {
            bool is_last = boundary == under.shape.rank;
            unit /= is_last ? 1 : under.shape.lengths[boundary];
            int64_t rest = is_last || stride == 0 ? 1 : unit / llabs(stride);
            if (!is_last &&
                (rest <= 1 || rest >= length || unit % stride != 0 || length % rest != 0))
                continue;
            if (split->shape.rank == MAX_DIMENSIONS)
                return false;
            split->shape.lengths[split->shape.rank] = length / rest;
            split->view.strides[split->shape.rank++] = stride * rest;
            length = rest;
        }
    }
    return true;
}

static bool keeps_all_in_order(const struct node *input, const struct shape *shape,
                               const struct view *view) {
    struct view identity = view_identity(shape);
    for (int axis = 0; axis < shape->rank; axis++)
        if (view->strides[axis] != identity.strides[axis])
            return false;
    return shape_elements(shape) == shape_elements(&input->shape);
}

// NOLINTNEXTLINE(misc-no-recursion): each level looks through one more view
const struct node *graph_view(struct builder *builder, const struct node *input,
                              const struct shape *shape, struct view view) {
    if (!input || !builder_check_shape(builder, shape))
        return NULL;
    if (input->kind == NODE_CONSTANT)
        return graph_constant(builder, input->dtype, shape, input->constant);
    // An empty view needs nothing of its input, and its offset may point at no element.
    if (shape_elements(shape) == 0)
        return shape_equal(shape, &input->shape)
                   ? input
                   : graph_constant(builder, input->dtype, shape, (struct constant){0});
    for (int axis = 0; axis < MAX_DIMENSIONS; axis++)
        if (axis >= shape->rank || shape->lengths[axis] == 1)
            view.strides[axis] = 0;
    input = skip_reshape(input);
    while (input->kind == NODE_VIEW && compose(input, shape, &view))
        input = input->inputs[0];
    struct shaped_view split;
    if (input->kind == NODE_VIEW &&
        split_axes(input, &(struct shaped_view){*shape, view}, &split) &&
        compose(input, &split.shape, &split.view))
        return graph_reshape(
            builder, graph_view(builder, input->inputs[0], &split.shape, split.view), shape);
    if (keeps_all_in_order(input, shape, &view))
        return graph_reshape(builder, input, shape);
    struct node draft = {.kind = NODE_VIEW,
                         .dtype = input->dtype,
                         .shape = *shape,
                         .input_count = 1,
                         .inputs = {input},
                         .view = view};
    return builder_intern(builder, &draft);
}

// Returns the length of the axis that is `from_end` before the last. A missing axis counts as 1.
static int64_t trailing_length(const struct shape *shape, int from_end) {
    return from_end < shape->rank ? shape->lengths[shape->rank - 1 - from_end] : 1;
}

bool graph_broadcast_shapes(struct builder *builder, struct shape *shape,
                            const struct shape *other) {
    struct shape wide = {.rank = shape->rank > other->rank ? shape->rank : other->rank};
    for (int from_end = 0; from_end < wide.rank; from_end++) {
        int64_t a = trailing_length(shape, from_end), b = trailing_length(other, from_end);
        if (a != b && a != 1 && b != 1) {
            builder_fail(builder, "the shapes %s and %s do not broadcast", shape_format(shape).text,
                         shape_format(other).text);
            return false;
        }
        wide.lengths[wide.rank - 1 - from_end] = a == 1 ? b : a;
    }
    *shape = wide;
    return builder_check_shape(builder, shape);
}

const struct node *graph_broadcast(struct builder *builder, const struct node *input,
                                   const struct shape *shape) {
    struct shape wide = *shape;
    if (!input || !graph_broadcast_shapes(builder, &wide, &input->shape))
        return NULL;
    if (!shape_equal(&wide, shape))
        return builder_fail(builder, "cannot broadcast %s to %s", shape_format(&input->shape).text,
                            shape_format(shape).text);
    struct view identity = view_identity(&input->shape), view = {0};
    for (int axis = 0; axis < input->shape.rank; axis++)
        view.strides[shape->rank - input->shape.rank + axis] = identity.strides[axis];
    return graph_view(builder, input, shape, view);
}

const struct node *graph_transpose(struct builder *builder, const struct node *input,
                                   const int order[]) {
    if (!input)
        return NULL;
    struct shape shape = {.rank = input->shape.rank};
    struct view identity = view_identity(&input->shape), view = {0};
    for (int axis = 0; axis < shape.rank; axis++) {
        shape.lengths[axis] = input->shape.lengths[order[axis]];
        view.strides[axis] = identity.strides[order[axis]];
    }
    return graph_view(builder, input, &shape, view);
}

// Axes of length 1 are dropped, and neighbouring axes are merged where they are contiguous.
struct access view_access(const struct node *node) {
    const struct shape *shape = &node->shape;
    const struct view *view = &node->view;
    struct access access = {.offset = view->offset};
    for (int axis = 0; axis < shape->rank; axis++) {
        int64_t length = shape->lengths[axis], stride = view->strides[axis];
        if (length == 1)
            continue;
        if (access.rank > 0 && access.strides[access.rank - 1] == stride * length)
            length *= access.lengths[--access.rank];
        access.lengths[access.rank] = length;
        access.strides[access.rank++] = stride;
    }
    access.rank = access.rank == 1 && access.strides[0] == 0 ? 0 : access.rank;
    return access;
}
