// Builds concatenate and stack.
#include "job/ops/join.h"

#include "job/language/typing.h"
#include "job/ops/ops.h"
#include "kernels/joins/join.h"

static const struct node *join_few(struct builder *builder, const struct node *const parts[],
                                   int count, int axis) {
    if (count == 1 || builder_failed(builder))
        return parts[0];
    struct shape shape = parts[0]->shape;
    int64_t outer = 1, inner = 1, widths[MAX_JOINED_PARTS];
    for (int i = 0; i < shape.rank; i++)
        if (i != axis)
            *(i < axis ? &outer : &inner) *= shape.lengths[i];
    shape.lengths[axis] = 0;
    for (int i = 0; i < count; i++) {
        shape.lengths[axis] += parts[i]->shape.lengths[axis];
        widths[i] = parts[i]->shape.lengths[axis] * inner;
    }
    struct routine routine = join_routine(parts[0]->dtype, outer, widths, count);
    return graph_routine(builder, &routine, &shape, parts, count);
}

const struct node *join_arrays(struct builder *builder, const struct node *parts[], size_t count,
                               int axis) {
    if (builder_failed(builder))
        return NULL;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (parts[i]->shape.lengths[axis] > 0)
            parts[kept++] = parts[i];
    // One routine joins only a few parts, so many parts form a tree. Each level copies every
    // element once.
    for (count = kept; count > 1; count = kept) {
        kept = 0;
        for (size_t first = 0; first < count; first += MAX_JOINED_PARTS) {
            int few = (int)min_int64((int64_t)(count - first), MAX_JOINED_PARTS);
            parts[kept++] = join_few(builder, &parts[first], few, axis);
        }
    }
    return builder_failed(builder) ? NULL : parts[0];
}

struct parts {
    const struct node **nodes;
    size_t count;
};

// Reads the list of arrays, and casts them to their common type. `numbers_are_weak` says whether
// NumPy leaves the numbers among them weak.
static bool read_parts(struct call *call, bool numbers_are_weak, struct parts *parts) {
    struct builder *builder = call->builder;
    struct value list = call_value(call, "arrays");
    if (list.kind != VALUE_TUPLE || list.count == 0) {
        call_fail(call, "arrays", "arrays must be a list of one or more, as in %s([a, b]), not %s",
                  call->operation->name, value_describe(list).text);
        return false;
    }
    struct value *values = builder_allocate(builder, list.count, sizeof *values);
    parts->nodes = builder_allocate(builder, list.count, sizeof(const struct node *));
    parts->count = list.count;
    if (!values || !parts->nodes)
        return false;
    for (size_t i = 0; i < list.count; i++)
        values[i] = numbers_are_weak && value_is_weak(list.items[i])
                        ? list.items[i]
                        : value_from_node(value_to_node(builder, list.items[i]));
    enum dtype dtype = typing_common_dtype(values, (int)list.count);
    for (size_t i = 0; i < list.count; i++)
        parts->nodes[i] = value_to_typed_node(builder, values[i], dtype);
    return !builder_failed(builder);
}

// Fails unless the shapes are equal on all axes but `free_axis`, which is -1 for none.
static bool check_shapes(struct call *call, const struct parts *parts, int free_axis) {
    const struct shape *first = &parts->nodes[0]->shape;
    for (size_t i = 1; i < parts->count && !builder_failed(call->builder); i++) {
        const struct shape *shape = &parts->nodes[i]->shape;
        bool fits = shape->rank == first->rank;
        for (int axis = 0; axis < first->rank; axis++)
            fits &= axis == free_axis || shape->lengths[axis] == first->lengths[axis];
        if (!fits)
            call_fail(call, "arrays", "arrays 0 and %zu have the shapes %s and %s, which %s", i,
                      shape_format(first).text, shape_format(shape).text,
                      free_axis < 0 ? "must be equal"
                                    : label_format("may differ only on axis %d", free_axis).text);
    }
    return !builder_failed(call->builder);
}

struct value op_concatenate(struct call *call) {
    struct builder *builder = call->builder;
    bool flattens = !call_has(call, "axis");
    struct parts parts;
    if (!read_parts(call, flattens, &parts))
        return value_from_node(NULL);
    if (flattens) {
        for (size_t i = 0; i < parts.count; i++) {
            struct shape flat = {.rank = 1, .lengths = {shape_elements(&parts.nodes[i]->shape)}};
            parts.nodes[i] = graph_reshape(builder, parts.nodes[i], &flat);
        }
        return value_from_node(join_arrays(builder, parts.nodes, parts.count, 0));
    }
    if (parts.nodes[0]->shape.rank == 0)
        return call_fail(call, "arrays", "single values have no axis to join; write stack([a, b])");
    int axis = call_axis(call, "axis", &parts.nodes[0]->shape);
    if (!check_shapes(call, &parts, axis))
        return value_from_node(NULL);
    return value_from_node(join_arrays(builder, parts.nodes, parts.count, axis));
}

static struct shape with_axis(const struct shape *shape, int axis, int64_t length) {
    struct shape wider = {.rank = shape->rank + 1};
    for (int i = 0; i < wider.rank; i++)
        wider.lengths[i] = i == axis ? length : shape->lengths[i - (i > axis)];
    return wider;
}

struct value op_stack(struct call *call) {
    struct parts parts;
    if (!read_parts(call, false, &parts) || !check_shapes(call, &parts, -1))
        return value_from_node(NULL);
    const struct shape *shape = &parts.nodes[0]->shape;
    if (shape->rank == MAX_DIMENSIONS)
        return call_fail(call, "arrays", "the result is past the limit of %d dimensions",
                         MAX_DIMENSIONS);
    struct shape stacked = with_axis(shape, 0, (int64_t)parts.count);
    int axis = call_axis(call, "axis", &stacked);
    struct shape part = with_axis(shape, axis, 1);
    for (size_t i = 0; i < parts.count; i++)
        parts.nodes[i] = graph_reshape(call->builder, parts.nodes[i], &part);
    return value_from_node(join_arrays(call->builder, parts.nodes, parts.count, axis));
}
