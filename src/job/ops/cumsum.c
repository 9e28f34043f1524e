// Builds cumsum. A long scan is cut into blocks: earlier passes find the sums that each block
// starts from, and then any chunk can be computed by itself. The route changes no result.
#include "kernels/ordering/cumsum.h"

#include <stdlib.h>

#include "job/ops/join.h"
#include "job/ops/ops.h"

// Cutting reads the operand twice, so these groups stay uncut: a small lone one, one of several
// that makes an ordinary chunk, and one of many that a GPU's chunk can hold.
#define LONE_GROUP_BYTES (INT64_C(4) << 20)
#define GROUP_BYTES (INT64_C(16) << 20)
#define MANY_GROUPS 64
#define LARGE_GROUP_BYTES (INT64_C(512) << 20)
// Every chunk holds a block, and the carries are stored. Both should be within these bytes. In an
// array too large for that, a block may grow to one part in MANY_BLOCKS.
#define HELD_BYTES (INT64_C(4) << 20)
#define MANY_BLOCKS 1024
// The carries take one step for each block, so a block needs room for WIDE_BLOCK steps, and has
// USUAL_BLOCK where it can. SHORTEST_BLOCK serves a length with no better divisor.
#define USUAL_BLOCK 256
#define WIDE_BLOCK 64
#define SHORTEST_BLOCK 16
// A stretch is a chunk and a pass. Its size is the geometric mean of this and its group's, so a
// group of 4 GiB has 256 stretches of 16 MiB. It is HELD_BYTES at least.
#define STRETCH_SCALE_BYTES 65536.0
// Each stretch pays the fixed costs of a pass.
#define MOST_STRETCHES 4096

// An operand is costly to stream if one of its elements takes this many of an earlier array, if it
// comes in pieces of this many elements, or if it comes through this many cut scans.
#define COSTLY_SPREAD 8
#define COSTLY_PIECE 65536
#define COSTLY_SCANS 3
#define MOST_INSPECTED_NODES 1000

// The path from the operand to a node that it is computed from.
struct path {
    double spread; // the node's elements for each of the operand's
    int scans;     // cut scans on the way
};

// NOLINTNEXTLINE(misc-no-recursion): at most MOST_INSPECTED_NODES deep
static bool is_costly(const struct node *node, struct path path, int *inspected) {
    const struct routine *routine = node->kind == NODE_ROUTINE ? node->routine : NULL;
    if (path.spread >= COSTLY_SPREAD || ++*inspected > MOST_INSPECTED_NODES)
        return true;
    // The planner stores these nodes, so what they come from does not matter.
    if (node->kind == NODE_REDUCTION || (routine && (routine->rows == 1 || routine->sums.cells)))
        return false;
    int64_t piece = routine ? routine->row_elements : 1, step = 1;
    if (node->kind == NODE_VIEW) {
        struct access access = view_access(node);
        // It also stores the input of a transposition, and of a broadcast along axis 0.
        if (access.rank == 0 || llabs(access.strides[0]) < llabs(access.strides[access.rank - 1]))
            return false;
        piece = shape_elements(&node->shape) / access.lengths[0];
        step = access.strides[0];
    }
    path.scans += routine && cumsum_is_cut(routine);
    if ((double)piece > COSTLY_PIECE * path.spread || path.scans >= COSTLY_SCANS)
        return true;
    for (int i = 0; i < node->input_count; i++) {
        if (routine && routine->inputs[i].whole)
            continue;
        struct path longer = path;
        longer.spread *= (double)llabs(routine ? routine->inputs[i].step : step) / (double)piece;
        if (is_costly(node->inputs[i], longer, inspected))
            return true;
    }
    return false;
}

static int64_t step_bytes(struct cumsum_scan scan) {
    return scan.columns * (int64_t)dtypes[scan.dtype].size;
}

static bool is_long(struct cumsum_scan scan) {
    int64_t bytes = scan.length * step_bytes(scan);
    if (scan.groups == 1)
        return bytes > LONE_GROUP_BYTES;
    return bytes > (scan.groups < MANY_GROUPS ? GROUP_BYTES : LARGE_GROUP_BYTES);
}

// Returns the steps in a block, or the length if the scan is short or cannot be cut.
static int64_t choose_block(struct cumsum_scan scan) {
    int64_t steps = scan.groups * scan.length, bytes = steps * step_bytes(scan);
    int64_t most = max_int64(HELD_BYTES, bytes / MANY_BLOCKS) / step_bytes(scan);
    if (!is_long(scan) || most < WIDE_BLOCK)
        return scan.length;
    most = min_int64(most, scan.length / 2);
    // At the square root of the steps, a block and the carries take the least memory together.
    int64_t wanted = min_int64(min_int64((int64_t)sqrt((double)steps), most),
                               max_int64(bytes / HELD_BYTES, USUAL_BLOCK));
    if (scan.groups == 1)
        return wanted;
    // The planner cuts an array's rows only into equal parts that do not overlap.
    for (int64_t block = wanted; block <= min_int64(most, wanted + HELD_BYTES); block++)
        if (scan.length % block == 0)
            return block;
    for (int64_t block = wanted; block >= SHORTEST_BLOCK; block--)
        if (scan.length % block == 0)
            return block;
    return scan.length;
}

// Finds the carries of floats, which must be added in order. Each stretch waits for the one before
// it, so it gets a pass of its own.
static const struct node *chain_stretches(struct builder *builder, const struct node *x,
                                          struct cumsum_scan scan) {
    double bytes = sqrt((double)(scan.length * step_bytes(scan)) * STRETCH_SCALE_BYTES);
    int64_t blocks = scan.length / scan.block;
    int64_t each = divide_up(max_int64((int64_t)bytes, HELD_BYTES), scan.block * step_bytes(scan));
    each = max_int64(each, divide_up(blocks, MOST_STRETCHES));
    int64_t count = divide_up(blocks, each);
    const struct node **stretches =
        builder_allocate(builder, (size_t)count, sizeof(const struct node *));
    for (int64_t i = 0; stretches && i < count; i++) {
        struct shape shape = {3, {scan.groups, min_int64(each, blocks - i * each), scan.columns}};
        struct routine routine =
            cumsum_stretch_routine(scan, i * each, shape.lengths[1], i > 0 ? each : 0);
        routine.series = (struct routine_series){(int)i, (int)count};
        const struct node *inputs[] = {x, i > 0 ? stretches[i - 1] : NULL};
        stretches[i] = graph_routine(builder, &routine, &shape, inputs, i > 0 ? 2 : 1);
    }
    return join_arrays(builder, stretches, (size_t)count, 1);
}

// NOLINTNEXTLINE(misc-no-recursion): each level has one step for each block of the last
static const struct node *build_scan(struct builder *builder, const struct node *x,
                                     struct cumsum_scan scan) {
    if (!x)
        return NULL;
    const struct node *inputs[] = {x, NULL};
    bool is_cut = scan.block < scan.length;
    if (is_cut && dtype_is_integer(scan.dtype)) {
        struct routine routine = cumsum_totals_routine(scan);
        struct shape shape = {2, {routine.rows, scan.columns}};
        struct cumsum_scan of_totals = scan;
        of_totals.length /= scan.block;
        of_totals.block = choose_block(of_totals);
        of_totals.whole = true;
        inputs[1] = build_scan(builder, graph_routine(builder, &routine, &shape, &x, 1), of_totals);
    } else if (is_cut) {
        inputs[1] = chain_stretches(builder, x, scan);
    }
    struct routine routine = cumsum_routine(scan);
    return graph_routine(builder, &routine, &x->shape, inputs, is_cut ? 2 : 1);
}

// Scans a transposition of x, in which each column is a short row. That serves an array whose steps
// are too wide for a chunk to hold a block of them.
static const struct node *scan_transposed(struct builder *builder, const struct node *x, int axis,
                                          struct cumsum_scan scan) {
    int order[MAX_DIMENSIONS], last = x->shape.rank - 1;
    for (int i = 0; i <= last; i++)
        order[i] = i == axis ? last : i == last ? axis : i;
    struct cumsum_scan rows = {.dtype = scan.dtype,
                               .groups = scan.groups * scan.columns,
                               .length = scan.length,
                               .columns = 1,
                               .block = scan.length};
    return graph_transpose(builder, build_scan(builder, graph_transpose(builder, x, order), rows),
                           order);
}

static const struct node *scan_axis(struct builder *builder, const struct node *x, int axis) {
    if (!x || shape_elements(&x->shape) == 0)
        return x;
    struct cumsum_scan scan = {
        .dtype = x->dtype, .groups = 1, .length = x->shape.lengths[axis], .columns = 1};
    for (int i = 0; i < x->shape.rank; i++)
        if (i != axis)
            *(i < axis ? &scan.groups : &scan.columns) *= x->shape.lengths[i];
    // A costly operand is computed once: a lone group is stored, and several stay uncut.
    int inspected = 0;
    bool costly = is_costly(x, (struct path){.spread = 1}, &inspected);
    scan.whole = costly && scan.groups == 1;
    scan.block = costly && scan.groups > 1 ? scan.length : choose_block(scan);
    if (scan.block == scan.length && scan.columns > 1 && is_long(scan))
        return scan_transposed(builder, x, axis, scan);
    return build_scan(builder, x, scan);
}

static enum dtype summed_dtype(enum dtype dtype) {
    if (dtypes[dtype].kind >= KIND_FLOAT)
        return dtype;
    return dtypes[dtype].kind == KIND_UNSIGNED ? DTYPE_UINT64 : DTYPE_INT64;
}

struct value op_cumsum(struct call *call) {
    struct builder *builder = call->builder;
    const struct node *x = call_array(call, "x");
    if (!x)
        return value_from_node(NULL);
    if (x->shape.rank > 1 && !call_has(call, "axis"))
        return call_fail(call, "axis",
                         "the shape %s needs an axis: write axis=-1 to sum along each row, or "
                         "reshape(x, -1) to run through all elements as NumPy does",
                         shape_format(&x->shape).text);
    enum dtype dtype = call_dtype(call, "dtype", summed_dtype(x->dtype));
    if (dtypes[x->dtype].kind == KIND_COMPLEX && dtypes[dtype].kind != KIND_COMPLEX)
        return call_fail(call, "dtype", "dtype must be complex for %s", dtypes[x->dtype].name);
    // A narrow integer sum that wraps is the low bits of a wide one.
    x = graph_cast(builder, graph_cast(builder, x, dtype), summed_dtype(dtype));
    if (!x || builder_failed(builder))
        return value_from_node(NULL);
    int axis = call_has(call, "axis") ? call_axis(call, "axis", &x->shape) : 0;
    if (!call_has(call, "axis"))
        x = graph_reshape(builder, x, &(struct shape){1, {shape_elements(&x->shape)}});
    if (builder_failed(builder))
        return value_from_node(NULL);
    return value_from_node(graph_cast(builder, scan_axis(builder, x, axis), dtype));
}
