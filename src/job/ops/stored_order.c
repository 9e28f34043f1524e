#include "job/ops/stored_order.h"

#include <stdlib.h>
#include <string.h>

#define MOST_INSPECTED_NODES 256
// A smaller array is transposed within the processor's cache.
#define LEAST_ELEMENTS 4096

struct survey {
    struct builder *builder;
    int *order;
    bool has_order;   // an operand has set `order`
    bool has_fortran; // an operand comes from a file in Fortran order
    int inspected;
};

static bool is_elementwise(const struct node *node) {
    return node->kind == NODE_SCALAR || node->kind == NODE_CAST;
}

static bool is_broadcast(const struct node *node) {
    for (int axis = 0; node->kind == NODE_VIEW && axis < node->shape.rank; axis++)
        if (node->view.strides[axis] == 0 && node->shape.lengths[axis] > 1)
            return true;
    return false;
}

// Returns a file in Fortran order, or a view of one, as a view of the file's bytes. Any other node
// comes back as it is.
static const struct node *as_stored(struct builder *builder, const struct node *node) {
    const struct node *file = node->kind == NODE_VIEW ? node->inputs[0] : node;
    if (file->kind != NODE_SOURCE || !file->source->transposed || is_broadcast(node))
        return node;
    const struct source *transposed = file->source->transposed;
    int reversed[MAX_DIMENSIONS];
    for (int axis = 0; axis < transposed->shape.rank; axis++)
        reversed[axis] = transposed->shape.rank - 1 - axis;
    const struct node *bytes = graph_source(builder, file->dtype, &transposed->shape, transposed);
    const struct node *view = graph_transpose(builder, bytes, reversed);
    if (node != file)
        view = graph_view(builder, view, &node->shape, node->view);
    bool composed = view && (view == bytes || view->inputs[0] == bytes);
    return composed ? view : node;
}

// Sorts a node's axes by falling stride. Returns false if they interleave, as sliding windows do.
static bool sort_axes(const struct node *node, int order[]) {
    struct view view = node->kind == NODE_VIEW ? node->view : view_identity(&node->shape);
    for (int axis = 0; axis < node->shape.rank; axis++) {
        int at = axis;
        for (; at > 0 && llabs(view.strides[order[at - 1]]) < llabs(view.strides[axis]); at--)
            order[at] = order[at - 1];
        order[at] = axis;
    }
    for (int at = 1; at < node->shape.rank; at++) {
        int64_t reach = llabs(view.strides[order[at]]) * (node->shape.lengths[order[at]] - 1);
        if (reach > 0 && reach >= llabs(view.strides[order[at - 1]]))
            return false;
    }
    return true;
}

// NOLINTNEXTLINE(misc-no-recursion): at most MOST_INSPECTED_NODES deep
static bool operands_agree(struct survey *survey, const struct node *node) {
    if (++survey->inspected > MOST_INSPECTED_NODES)
        return false;
    if (is_elementwise(node)) {
        for (int i = 0; i < node->input_count; i++)
            if (!operands_agree(survey, node->inputs[i]))
                return false;
        return true;
    }
    if (node->kind == NODE_CONSTANT || is_broadcast(node))
        return true;
    const struct node *stored = as_stored(survey->builder, node);
    survey->has_fortran |= stored != node;
    int order[MAX_DIMENSIONS];
    size_t bytes = (size_t)node->shape.rank * sizeof order[0];
    if (!sort_axes(stored, order) ||
        (survey->has_order && memcmp(order, survey->order, bytes) != 0))
        return false;
    memcpy(survey->order, order, bytes);
    survey->has_order = true;
    return true;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the survey writes to it
bool stored_order_find(struct builder *builder, const struct node *x, const struct node *mask,
                       int order[]) {
    struct survey survey = {.builder = builder, .order = order};
    if (shape_elements(&x->shape) < LEAST_ELEMENTS || !operands_agree(&survey, x) ||
        (mask && !operands_agree(&survey, mask)))
        return false;
    return survey.has_order && (survey.has_fortran || !stored_order_is_plain(&x->shape, order));
}

// NOLINTNEXTLINE(misc-no-recursion): at most MOST_INSPECTED_NODES deep
const struct node *stored_order_apply(struct builder *builder, const struct node *x,
                                      const int order[]) {
    if (!is_elementwise(x))
        return graph_transpose(builder, as_stored(builder, x), order);
    struct node draft = *x;
    for (int axis = 0; axis < x->shape.rank; axis++)
        draft.shape.lengths[axis] = x->shape.lengths[order[axis]];
    for (int i = 0; i < x->input_count; i++)
        draft.inputs[i] = stored_order_apply(builder, x->inputs[i], order);
    return builder_failed(builder) ? NULL : builder_intern(builder, &draft);
}

bool stored_order_is_plain(const struct shape *shape, const int order[]) {
    int last = -1;
    for (int at = 0; at < shape->rank; at++) {
        if (shape->lengths[order[at]] == 1)
            continue;
        if (order[at] < last)
            return false;
        last = order[at];
    }
    return true;
}
