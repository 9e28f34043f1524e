#include "job/ops/long_rows.h"

#include "job/ops/join.h"
#include "kernels/distributions/columns.h"

#define MOST_INSPECTED_NODES 1000
// On these routes every chunk reads and copies a piece of each row, so the rows must be few.
#define FEW_ROWS 256
// More rows are allowed if the ordinary route's states would be large, since those cost more.
#define MANY_ROWS 16384
#define LARGE_STATES ((size_t)32 << 20)
#define SMALL_STATES ((size_t)1 << 20)
#define LONG_ROW (1 << 20)
#define MANY_CELLS (1 << 16)
// A file that is unpacked this many elements at a time is costly to read in a piece of each row.
#define LARGE_GRANULE (1 << 14)

static bool is_one_run(const struct node *view) {
    struct access access = view_access(view);
    return access.rank == 1 && access.strides[0] == 1;
}

// NOLINTNEXTLINE(misc-no-recursion): at most MOST_INSPECTED_NODES deep
static bool all_split(const struct node *node, int64_t small, int *inspected) {
    if (node->kind == NODE_VIEW && !is_one_run(node))
        return shape_elements(&node->inputs[0]->shape) <= small &&
               (node->view.strides[0] == 0 || node->inputs[0]->input_count == 0);
    if (node->kind == NODE_ROUTINE || ++*inspected > MOST_INSPECTED_NODES)
        return false;
    for (int i = 0; i < node->input_count; i++)
        if (!all_split(node->inputs[i], small, inspected))
            return false;
    return true;
}

// Returns the transposition of `count` rows of x, from row `first` on.
// NOLINTNEXTLINE(misc-no-recursion): each level has a sixteenth of the rows
static const struct node *gather_columns(struct builder *builder, const struct node *x,
                                         int64_t columns, int64_t first, int64_t count) {
    struct strands strands = {.rows = columns, .total = count, .width = 1};
    while (strands.width * MAX_ROUTINE_INPUTS < count)
        strands.width *= MAX_ROUTINE_INPUTS;
    if (strands.width == 1) {
        strands.offset = first * columns;
        strands.stride = columns;
    }
    const struct node *inputs[MAX_ROUTINE_INPUTS];
    int input_count = 0;
    for (int64_t done = 0; done < count; done += strands.width)
        inputs[input_count++] = strands.width == 1
                                    ? x
                                    : gather_columns(builder, x, columns, first + done,
                                                     min_int64(strands.width, count - done));
    struct routine routine = strands_join_routine(strands, x->dtype);
    struct shape shape = {2, {columns, count}};
    return graph_routine(builder, &routine, &shape, inputs, input_count);
}

bool long_rows_can_split(const struct node *node, int64_t small) {
    int inspected = 0;
    return all_split(node, small, &inspected);
}

// NOLINTNEXTLINE(misc-no-recursion): at most MOST_INSPECTED_NODES deep
static bool reads_compressed_chunks(const struct node *node, int *inspected) {
    if (node->kind == NODE_SOURCE)
        return max_int64(node->source->granule, node->source->unpacked_columns) >= LARGE_GRANULE;
    // A broadcast is read once.
    if (node->kind == NODE_VIEW && !is_one_run(node))
        return false;
    for (int i = 0; i < node->input_count && ++*inspected <= MOST_INSPECTED_NODES; i++)
        if (node->kind != NODE_REDUCTION && reads_compressed_chunks(node->inputs[i], inspected))
            return true;
    return false;
}

const struct node *long_rows_gather_columns(struct builder *builder, const struct node *x,
                                            int64_t rows, int64_t columns) {
    if (!reads_compressed_chunks(x, &(int){0}))
        return gather_columns(builder, x, columns, 0, rows);
    // The planner stores x once, where the other route would unpack each chunk for every block.
    return graph_view(builder, x, &(struct shape){2, {columns, rows}},
                      (struct view){.strides = {1, columns}});
}

static const struct node *row_of(struct builder *builder, const struct node *x,
                                 struct reduction reduction, int64_t row) {
    struct shape shape = {2, {reduction.reduced, reduction.inner}};
    struct view view = view_identity(&shape);
    view.offset = row * shape_elements(&shape);
    return x ? graph_view(builder, x, &shape, view) : NULL;
}

// Reduces each row as an array of its own, all in one pass.
static const struct node *reduce_each_row(struct builder *builder, const struct node *input,
                                          const struct node *mask, struct reduction reduction) {
    const struct node *parts[FEW_ROWS];
    int64_t rows = reduction.outer;
    reduction.outer = 1;
    for (int64_t row = 0; row < rows; row++)
        parts[row] = graph_reduction(builder, row_of(builder, input, reduction, row),
                                     row_of(builder, mask, reduction, row),
                                     &(struct shape){1, {reduction.inner}}, reduction);
    return join_arrays(builder, parts, (size_t)rows, 0);
}

static bool streams_along_rows(const struct node *input, const struct node *mask,
                               struct reduction reduction) {
    int64_t row = reduction.outer == 1 ? reduction.inner : reduction.reduced * reduction.inner;
    int64_t rows = reduction.outer == 1 ? reduction.reduced : reduction.outer;
    bool suits = reduction.outer == 1 ? reduction.inner >= MANY_CELLS
                                      : row >= LONG_ROW && reduction.inner < MANY_CELLS / FEW_ROWS;
    struct accumulator states = accumulator_for(reduction.kind, input->dtype, reduction.inner);
    bool is_large = reduction.outer == 1 && accumulator_bytes(&states) >= LARGE_STATES;
    return suits && rows >= 2 && rows <= (is_large ? MANY_ROWS : FEW_ROWS) &&
           long_rows_can_split(input, row) && (!mask || long_rows_can_split(mask, row));
}

bool long_rows_reduce_is_light(const struct node *input, const struct node *mask,
                               struct reduction reduction) {
    if (reduction.outer > 1)
        return reduction.reduced * reduction.inner < LONG_ROW ||
               streams_along_rows(input, mask, reduction);
    struct accumulator states = accumulator_for(reduction.kind, input->dtype, reduction.inner);
    return accumulator_bytes(&states) <= SMALL_STATES;
}

const struct node *long_rows_reduce(struct builder *builder, const struct node *input,
                                    const struct node *mask, const struct shape *shape,
                                    struct reduction reduction) {
    if (builder_failed(builder))
        return NULL;
    if (!streams_along_rows(input, mask, reduction))
        return graph_reduction(builder, input, mask, shape, reduction);
    if (reduction.outer > 1)
        return graph_reshape(builder, reduce_each_row(builder, input, mask, reduction), shape);
    int64_t rows = reduction.reduced, row = reduction.inner;
    reduction.outer = reduction.inner;
    reduction.inner = 1;
    return graph_reduction(builder, long_rows_gather_columns(builder, input, rows, row),
                           mask ? long_rows_gather_columns(builder, mask, rows, row) : NULL, shape,
                           reduction);
}
