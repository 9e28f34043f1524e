// Builds topk, argtopk, sort and softmax.
#include "kernels/ordering/ordering.h"

#include <inttypes.h>

#include "job/language/typing.h"
#include "job/ops/ops.h"
#include "kernels/products/shortlist.h"

// These are the smallest blocks into which topk cuts a row. A lone row is cut early, so that all
// workers share it. Several rows stay uncut while a chunk can hold one, since an earlier step may
// make only whole rows.
#define LONE_ROW_BLOCK (INT64_C(1) << 18)
#define BLOCK_BYTES (INT64_C(16) << 20)

// The rows are the operand with the chosen axis and the last one swapped.
struct rows {
    const struct node *x;
    int64_t count, length;
    int order[MAX_DIMENSIONS]; // the swap, which also undoes itself
};

// Reads the axis. For axis=None it flattens the array, as NumPy does.
static int read_axis(struct call *call, const struct node **x) {
    if (call_has(call, "axis"))
        return call_axis(call, "axis", &(*x)->shape);
    *x = graph_reshape(call->builder, *x, &(struct shape){1, {shape_elements(&(*x)->shape)}});
    return 0;
}

// Reads the axis, and arranges x as rows along it. `x` may be NULL after a failure.
static bool read_rows(struct call *call, const struct node *x, struct rows *rows) {
    int axis = x ? read_axis(call, &x) : 0;
    if (!x || builder_failed(call->builder))
        return false;
    int last = x->shape.rank - 1;
    *rows = (struct rows){.count = 1, .length = x->shape.lengths[axis]};
    for (int i = 0; i <= last; i++) {
        rows->order[i] = i == axis ? last : i == last ? axis : i;
        rows->count *= i == axis ? 1 : x->shape.lengths[i];
    }
    rows->x = graph_transpose(call->builder, x, rows->order);
    return rows->x != NULL;
}

static const struct node *read_real(struct call *call) {
    const struct node *x = call_array(call, "x");
    if (!x || dtypes[x->dtype].kind != KIND_COMPLEX)
        return x;
    call_fail(call, "x", "complex numbers have no order; take abs(x) or real(x) first");
    return NULL;
}

static const struct node *build_argtopk(struct builder *builder, const struct node *x,
                                        struct top_blocks top, const struct shape *shape,
                                        bool whole) {
    if (!x)
        return NULL;
    if (top.length / top.blocks > MAX_TOP_BLOCK)
        return builder_fail(builder, "k = %" PRId64 " is too large for an array of this size",
                            top.k);
    struct routine routine = ordering_argtopk_routine(top, x->dtype);
    routine.inputs[0].whole = whole;
    return graph_routine(builder, &routine, shape, &x, 1);
}

static const struct node *build_pick(struct builder *builder, const struct node *x,
                                     const struct node *indices, struct top_blocks top,
                                     bool whole) {
    if (!x || !indices)
        return NULL;
    struct routine routine = ordering_pick_routine(top, x->dtype);
    routine.inputs[0].whole = whole;
    return graph_routine(builder, &routine, &indices->shape, (const struct node *[]){x, indices},
                         2);
}

// Returns into how many blocks each row is cut. A chunk holds at least one block, and the winners
// of all blocks are held whole. Memory is least when those two sizes are equal, and then grows with
// the square root of the array's size.
static int64_t count_top_blocks(const struct rows *rows, int64_t k) {
    int64_t bytes = (int64_t)dtypes[rows->x->dtype].size;
    double winner_bytes = (double)k * (double)(bytes + (int64_t)sizeof(int64_t));
    double balanced = sqrt((double)(rows->count * rows->length) * winner_bytes / (double)bytes);
    int64_t least = rows->count == 1 ? LONE_ROW_BLOCK : BLOCK_BYTES / bytes;
    return max_int64(rows->length / max_int64((int64_t)balanced, least), 1);
}

// Finds the k groups of columns that hold the k largest cells of each row of a product. They come
// in the order of their columns.
static const struct node *choose_groups(struct builder *builder, const struct node *product,
                                        int64_t k) {
    struct routine routine = shortlist_maxima_routine(product->routine);
    struct shape all = {2, {routine.rows, routine.row_elements}}, chosen = {2, {routine.rows, k}};
    const struct node *maxima = graph_routine(builder, &routine, &all, product->inputs, 2);
    struct top_blocks top = {routine.rows, routine.row_elements, 1, k};
    const struct node *groups = build_argtopk(builder, maxima, top, &chosen, false);
    routine = ordering_sort_routine(routine.rows, k, DTYPE_INT64);
    return graph_routine(builder, &routine, &chosen, &groups, 1);
}

// Builds topk of a matrix product without storing the product; see kernels/products/shortlist.h.
static const struct node *build_top_of_product(struct builder *builder, const struct node *product,
                                               const struct shape *shape, int64_t k,
                                               bool wants_indices) {
    const struct node *groups = choose_groups(builder, product, k);
    const struct node *inputs[] = {product->inputs[0], product->inputs[1], groups};
    struct routine routine = shortlist_cells_routine(product->routine, k);
    struct top_blocks top = {routine.rows, routine.row_elements, 1, k};
    const struct node *cells =
        graph_routine(builder, &routine, &(struct shape){2, {top.rows, top.length}}, inputs, 3);
    const struct node *best = build_argtopk(builder, cells, top, shape, false);
    if (!wants_indices)
        return build_pick(builder, cells, best, top, false);
    const struct node *width =
        graph_filled(builder, DTYPE_INT64, &(struct shape){0}, GROUP_COLUMNS);
    const struct node *group =
        build_pick(builder, groups, graph_binary(builder, SCALAR_FLOOR_DIVIDE, best, width),
                   (struct top_blocks){top.rows, k, 1, k}, false);
    return graph_binary(builder, SCALAR_ADD, graph_binary(builder, SCALAR_MULTIPLY, group, width),
                        graph_binary(builder, SCALAR_REMAINDER, best, width));
}

static const struct node *build_top(struct builder *builder, const struct rows *rows, int64_t k,
                                    bool wants_indices) {
    struct shape shape = rows->x->shape;
    shape.lengths[shape.rank - 1] = k;
    if (shape_elements(&shape) == 0)
        return graph_filled(builder, wants_indices ? DTYPE_INT64 : rows->x->dtype, &shape, 0);
    if (rows->x->kind == NODE_ROUTINE && shortlist_suits(rows->x->routine, k) &&
        rows->x->routine->row_elements == rows->length)
        return build_top_of_product(builder, rows->x, &shape, k, wants_indices);
    struct top_blocks top = {rows->count, rows->length, count_top_blocks(rows, k), k};
    if (top.blocks == 1) {
        const struct node *indices = build_argtopk(builder, rows->x, top, &shape, false);
        return wants_indices ? indices : build_pick(builder, rows->x, indices, top, false);
    }
    struct shape by_block = {2, {top.rows * top.blocks, k}};
    const struct node *indices = build_argtopk(builder, rows->x, top, &by_block, false);
    const struct node *winners = build_pick(builder, rows->x, indices, top, false);
    // Equal winners stand in the order of their indices, so ties still go to the lowest.
    struct top_blocks final = {top.rows, top.blocks * k, 1, k};
    const struct node *best = build_argtopk(builder, winners, final, &shape, true);
    if (!wants_indices)
        return build_pick(builder, winners, best, final, true);
    // A copy of the indices is held whole. If the indices themselves were, the winners would have
    // to wait for them, and would need a second pass over x.
    const struct node *copy = graph_cast(builder, indices, DTYPE_UINT64);
    return graph_cast(builder, build_pick(builder, copy, best, final, true), DTYPE_INT64);
}

struct value op_topk(struct call *call) {
    const struct node *x = read_real(call);
    int64_t k = call_integer(call, "k");
    struct rows rows;
    if (!read_rows(call, x, &rows))
        return value_from_node(NULL);
    if (k < 0 || k > rows.length)
        return call_fail(call, "k",
                         "k must be from 0 to the length of the axis, %" PRId64 ", not %" PRId64,
                         rows.length, k);
    const struct node *top = build_top(call->builder, &rows, k, call->operation->variant);
    return value_from_node(graph_transpose(call->builder, top, rows.order));
}

struct value op_sort(struct call *call) {
    struct rows rows;
    if (!read_rows(call, read_real(call), &rows))
        return value_from_node(NULL);
    struct routine routine = ordering_sort_routine(rows.count, rows.length, rows.x->dtype);
    const struct node *sorted = graph_routine(call->builder, &routine, &rows.x->shape, &rows.x, 1);
    return value_from_node(graph_transpose(call->builder, sorted, rows.order));
}

// Reduces one axis to length 1, so that the result broadcasts against x.
static const struct node *reduce_axis(struct builder *builder, const struct node *x, int axis,
                                      enum reduction_kind kind) {
    if (!x)
        return NULL;
    struct shape shape = x->shape;
    struct reduction reduction = {
        .kind = kind, .outer = 1, .reduced = shape.lengths[axis], .inner = 1};
    shape.lengths[axis] = 1;
    for (int i = 0; i < shape.rank; i++)
        *(i < axis ? &reduction.outer : &reduction.inner) *= shape.lengths[i];
    return graph_reduction(builder, x, NULL, &shape, reduction);
}

struct value op_softmax(struct call *call) {
    struct builder *builder = call->builder;
    const struct node *given = read_real(call), *x = given;
    int axis = x ? read_axis(call, &x) : 0;
    if (!x || builder_failed(builder))
        return value_from_node(NULL);
    x = graph_cast(builder, x, typing_inexact_dtype(x->dtype));
    if (shape_elements(&given->shape) > 0) {
        x = graph_binary(builder, SCALAR_SUBTRACT, x, reduce_axis(builder, x, axis, REDUCE_MAX));
        x = graph_unary(builder, SCALAR_EXP, x);
        x = graph_binary(builder, SCALAR_DIVIDE, x, reduce_axis(builder, x, axis, REDUCE_SUM));
    }
    return value_from_node(graph_reshape(builder, x, &given->shape));
}
