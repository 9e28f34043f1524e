#include "job/ops/take.h"

#include <inttypes.h>

#include "job/language/selection.h"
#include "job/ops/ops.h"
#include "kernels/joins/take.h"

// Makes a constant that is marked as a param, so that a table of another length reuses the kernel.
static const struct node *build_bound(struct builder *builder, int64_t bound) {
    return graph_constant(builder, DTYPE_INT64, &(struct shape){0},
                          (struct constant){.value.i64 = bound, .from_param = true});
}

static const struct node *guard_indices(struct builder *builder, struct value indices,
                                        int64_t length) {
    // A uint64 past the range of int64 turns negative, and must not count from the end.
    int64_t lowest = dtypes[indices.node->dtype].kind == KIND_SIGNED ? -length : 0;
    const struct node *wide = graph_cast(builder, selection_fill(builder, indices, 0), DTYPE_INT64);
    const struct node *below =
        graph_binary(builder, SCALAR_LESS, wide, build_bound(builder, lowest));
    const struct node *above =
        graph_binary(builder, SCALAR_LESS_EQUAL, build_bound(builder, length), wide);
    const char *cause = arena_format(
        builder->arena, "an index out of range; the valid ones are %" PRId64 " to %" PRId64, lowest,
        length - 1);
    return graph_guard(builder, wide, graph_binary(builder, SCALAR_OR, below, above), cause);
}

static bool check_take(struct builder *builder, const struct shape *table, struct value indices,
                       int axis) {
    // An empty list has the type float64, so only indices that exist must be integers.
    bool has_indices = shape_elements(&indices.node->shape) > 0;
    if (has_indices && dtypes[indices.node->dtype].kind >= KIND_FLOAT)
        builder_fail(builder, "indices must be integers, not %s; cast them, as in int64(i)",
                     value_describe(indices).text);
    else if (indices.mask && axis > 0)
        builder_fail(builder, "a selection can index only axis 0");
    else if (has_indices && table->lengths[axis] == 0)
        builder_fail(builder, "every index is out of range for axis %d of the shape %s", axis,
                     shape_format(table).text);
    else if (table->rank - 1 + indices.node->shape.rank > MAX_DIMENSIONS)
        builder_fail(builder, "the result is past the limit of %d dimensions", MAX_DIMENSIONS);
    return !builder_failed(builder);
}

// A file's elements are converted after they are picked, so that the table can stay in the file.
static bool is_converted_file(const struct node *table) {
    while (table->kind == NODE_CAST ||
           (table->kind == NODE_SCALAR && table->scalar == SCALAR_BYTESWAP))
        table = table->inputs[0];
    return table->kind == NODE_SOURCE;
}

// NOLINTNEXTLINE(misc-no-recursion): each level looks through one conversion
static const struct node *build_take(struct builder *builder, const struct node *table,
                                     const struct node *indices, struct take take,
                                     const struct shape *shape) {
    const struct node *own = node_without_reshapes(table);
    if (own->kind != NODE_SOURCE && take.picks < take.length && is_converted_file(own)) {
        const struct node *picked = build_take(builder, own->inputs[0], indices, take, shape);
        return own->kind == NODE_CAST ? graph_cast(builder, picked, own->dtype)
                                      : graph_unary(builder, SCALAR_BYTESWAP, picked);
    }
    struct routine routine = take_routine(table->dtype, take);
    return graph_routine(builder, &routine, shape, (const struct node *[]){table, indices}, 2);
}

struct value take_by_indices(struct builder *builder, const struct node *table,
                             struct value indices, int axis) {
    if (!table || !indices.node || !check_take(builder, &table->shape, indices, axis))
        return value_from_node(NULL);
    const struct shape *picks = &indices.node->shape;
    struct take take = {.outer = 1,
                        .length = table->shape.lengths[axis],
                        .inner = 1,
                        .picks = shape_elements(picks)};
    struct shape shape = {0};
    for (int i = 0; i < table->shape.rank; i++) {
        if (i == axis) {
            for (int j = 0; j < picks->rank; j++)
                shape.lengths[shape.rank++] = picks->lengths[j];
            continue;
        }
        shape.lengths[shape.rank++] = table->shape.lengths[i];
        *(i < axis ? &take.outer : &take.inner) *= table->shape.lengths[i];
    }
    if (!builder_check_shape(builder, &shape))
        return value_from_node(NULL);
    const struct node *result =
        build_take(builder, table, guard_indices(builder, indices, take.length), take, &shape);
    return indices.mask ? value_from_selection(result, indices.mask) : value_from_node(result);
}

struct value op_take(struct call *call) {
    const struct node *table = call_array(call, "table");
    struct value indices = call_array_or_selection(call, "indices");
    if (!table)
        return value_from_node(NULL);
    if (call_has(call, "axis"))
        return take_by_indices(call->builder, table, indices,
                               call_axis(call, "axis", &table->shape));
    struct shape flat = {.rank = 1, .lengths = {shape_elements(&table->shape)}};
    return take_by_indices(call->builder, graph_reshape(call->builder, table, &flat), indices, 0);
}
