// Builds argwhere(mask), as a selection from the positions of all elements.
#include "job/language/selection.h"
#include "job/ops/ops.h"
#include "kernels/selection/positions.h"

struct value op_argwhere(struct call *call) {
    struct builder *builder = call->builder;
    const struct node *mask = graph_cast(builder, call_array(call, "mask"), DTYPE_BOOL);
    if (!mask)
        return value_from_node(NULL);
    struct routine routine = positions_routine(&mask->shape);
    int rank = mask->shape.rank;
    // The positions need one more axis, so a mask with the most axes allowed is flattened.
    if (rank == MAX_DIMENSIONS)
        mask = graph_reshape(builder, mask, &(struct shape){1, {routine.rows}});
    if (!mask)
        return value_from_node(NULL);
    struct shape shape = mask->shape;
    shape.lengths[shape.rank++] = rank;
    const struct node *positions =
        rank == 1 ? graph_generator(builder, DTYPE_INT64, &shape,
                                    (struct generator){.kind = GENERATOR_INDEX})
                  : graph_routine(builder, &routine, &shape, NULL, 0);
    if (!positions)
        return value_from_node(NULL);
    return selection_by_mask(builder, value_from_node(positions), value_from_node(mask));
}
