#include "job/language/selection.h"

#include <string.h>

static bool starts_with(const struct shape *shape, const struct shape *leading) {
    bool starts = leading->rank <= shape->rank;
    for (int axis = 0; starts && axis < leading->rank; axis++)
        starts = shape->lengths[axis] == leading->lengths[axis];
    return starts;
}

struct value selection_by_mask(struct builder *builder, struct value x, struct value mask) {
    if (x.mask != mask.mask || !starts_with(&x.node->shape, &mask.node->shape))
        return value_fail(
            builder, "%s cannot mask %s: %s", value_describe(mask).text, value_describe(x).text,
            x.mask != mask.mask ? "write x[(a) & (b)], with two masks of the whole array"
                                : "a mask has the array's shape, or that of its leading axes");
    if (x.mask)
        return value_from_selection(
            x.node, graph_binary(builder, SCALAR_AND, selection_spread(builder, mask), mask.node));
    if (mask.node->shape.rank > 0)
        return value_from_selection(x.node, mask.node);
    // A single truth value keeps or drops the whole array, on a new axis.
    if (x.node->shape.rank == MAX_DIMENSIONS)
        return value_fail(builder, "the result is past the limit of %d dimensions", MAX_DIMENSIONS);
    struct shape one = {.rank = 1, .lengths = {1}}, shape = one;
    for (int axis = 0; axis < x.node->shape.rank; axis++)
        shape.lengths[shape.rank++] = x.node->shape.lengths[axis];
    return value_from_selection(graph_reshape(builder, x.node, &shape),
                                graph_reshape(builder, mask.node, &one));
}

struct shape selection_shape(struct value value) {
    if (!value.mask)
        return value.node->shape;
    struct shape shape = {.rank = 1, .lengths = {shape_elements(&value.mask->shape)}};
    for (int axis = value.mask->shape.rank; axis < value.node->shape.rank; axis++)
        shape.lengths[shape.rank++] = value.node->shape.lengths[axis];
    return shape;
}

struct label selection_format_shape(const struct shape *shape) {
    struct label known = shape_format(shape);
    return label_format("(?%s", strchr(known.text, ','));
}

const struct node *selection_spread(struct builder *builder, struct value value) {
    if (!value.mask)
        return NULL;
    return graph_view(builder, value.mask, &value.node->shape, view_identity(&value.mask->shape));
}

const struct node *selection_fill(struct builder *builder, struct value value, double number) {
    if (!value.mask)
        return value.node;
    return graph_where(builder, selection_spread(builder, value), value.node,
                       graph_filled(builder, value.node->dtype, &value.node->shape, number));
}
