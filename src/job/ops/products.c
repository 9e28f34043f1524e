// Builds `a @ b` and convolve. Each result is a sum of products, cut into blocks of terms. A
// routine computes the blocks, and a reduction adds them.
#include <inttypes.h>
#include <stdlib.h>

#include "job/language/typing.h"
#include "job/ops/ops.h"
#include "kernels/products/convolution.h"
#include "kernels/products/matrix.h"

// A transposition is recognised under at most this many elementwise steps.
#define TRANSPOSITION_DEPTH 4

// This describes a product, apart from its operands.
struct product {
    struct builder *builder;
    struct routine routine;
    struct reduction blocks; // the layout of the routine's result
    struct shape shape;
};

// Returns the type that the routines compute in. For bools they count the true terms.
static enum dtype working_dtype(enum dtype dtype) {
    if (dtypes[dtype].kind >= KIND_FLOAT)
        return dtype_real_part(dtype);
    return dtypes[dtype].size == 8 ? DTYPE_UINT64 : DTYPE_UINT32;
}

static const struct node *sum_blocks(const struct product *product, const struct node *blocks) {
    return graph_reduction(product->builder, blocks, NULL, &product->shape, product->blocks);
}

// Adds blocks of 64-bit integers so that they wrap, as a product must. A plain sum would report an
// overflow, so the upper and lower halves are added separately.
static const struct node *sum_wrapping(const struct product *product, const struct node *blocks) {
    struct builder *builder = product->builder;
    const struct node *half = graph_filled(builder, DTYPE_UINT64, &(struct shape){0}, 32);
    const struct node *upper = graph_binary(builder, SCALAR_RIGHT_SHIFT, blocks, half);
    upper = sum_blocks(product, graph_cast(builder, upper, DTYPE_UINT32));
    const struct node *lower = sum_blocks(product, graph_cast(builder, blocks, DTYPE_UINT32));
    return graph_binary(builder, SCALAR_ADD, graph_binary(builder, SCALAR_LEFT_SHIFT, upper, half),
                        lower);
}

static const struct node *multiply_reals(const struct product *product, const struct node *a,
                                         const struct node *b) {
    struct builder *builder = product->builder;
    enum dtype dtype = product->routine.operand;
    const struct node *inputs[] = {graph_cast(builder, a, dtype), graph_cast(builder, b, dtype)};
    struct reduction layout = product->blocks;
    if (layout.reduced == 1)
        return graph_routine(builder, &product->routine, &product->shape, inputs, 2);
    struct shape shape = {3, {layout.outer, layout.reduced, layout.inner}};
    const struct node *blocks = graph_routine(builder, &product->routine, &shape, inputs, 2);
    return dtype == DTYPE_UINT64 ? sum_wrapping(product, blocks) : sum_blocks(product, blocks);
}

static const struct node *multiply(const struct product *product, const struct node *a,
                                   const struct node *b, enum dtype dtype) {
    struct builder *builder = product->builder;
    if (dtypes[dtype].kind != KIND_COMPLEX)
        return graph_cast(builder, multiply_reals(product, a, b), dtype);
    a = graph_cast(builder, a, dtype);
    b = graph_cast(builder, b, dtype);
    const struct node *x = graph_unary(builder, SCALAR_REAL, a);
    const struct node *y = graph_unary(builder, SCALAR_IMAG, a);
    const struct node *u = graph_unary(builder, SCALAR_REAL, b);
    const struct node *v = graph_unary(builder, SCALAR_IMAG, b);
    const struct node *xu = multiply_reals(product, x, u), *yv = multiply_reals(product, y, v);
    const struct node *xv = multiply_reals(product, x, v), *yu = multiply_reals(product, y, u);
    const struct node *real = graph_binary(builder, SCALAR_SUBTRACT, xu, yv);
    return graph_binary(builder, SCALAR_COMPLEX, real, graph_binary(builder, SCALAR_ADD, xv, yu));
}

// This says how a matrix lies in the arrays that it is computed from. If those differ, the later
// kind in this list decides.
enum storage {
    STORED_EITHER_WAY,
    STORED_BY_COLUMNS,
    STORED_BY_ROWS,
};

static enum storage storage_of(const struct node *node, int depth) {
    int last = node->shape.rank - 1;
    if (node->kind == NODE_CONSTANT)
        return STORED_EITHER_WAY;
    if (node->kind == NODE_VIEW && last > 0) {
        int64_t down = llabs(node->view.strides[last - 1]),
                across = llabs(node->view.strides[last]);
        if (down == 0 || across == 0)
            return STORED_EITHER_WAY;
        return down < across ? STORED_BY_COLUMNS : STORED_BY_ROWS;
    }
    if (depth == 0 || (node->kind != NODE_CAST && node->kind != NODE_SCALAR))
        return STORED_BY_ROWS;
    enum storage storage = STORED_EITHER_WAY;
    for (int i = 0; i < node->input_count; i++) {
        enum storage input = storage_of(node->inputs[i], depth - 1);
        storage = input > storage ? input : storage;
    }
    return storage;
}

static bool is_transposed(const struct node *node) {
    return storage_of(node, TRANSPOSITION_DEPTH) == STORED_BY_COLUMNS;
}

// Swaps the last two axes of a transposed array back. It does so beneath the elementwise steps,
// where the two views cancel.
static const struct node *transpose_back(struct builder *builder, const struct node *node) {
    int last = node->shape.rank - 1, order[MAX_DIMENSIONS];
    if (node->kind != NODE_CAST && node->kind != NODE_SCALAR) {
        for (int axis = 0; axis <= last; axis++)
            order[axis] = axis < last - 1 ? axis : 2 * last - 1 - axis;
        return graph_transpose(builder, node, order);
    }
    struct node draft = *node;
    draft.shape.lengths[last - 1] = node->shape.lengths[last];
    draft.shape.lengths[last] = node->shape.lengths[last - 1];
    for (int i = 0; i < node->input_count; i++)
        draft.inputs[i] = transpose_back(builder, node->inputs[i]);
    return builder_intern(builder, &draft);
}

// Returns the axes that come before an array's matrices.
static struct shape stack_of(const struct node *node) {
    struct shape stack = {0};
    for (; stack.rank < node->shape.rank - 2; stack.rank++)
        stack.lengths[stack.rank] = node->shape.lengths[stack.rank];
    return stack;
}

static const struct node *broadcast_stack(struct builder *builder, const struct node *node,
                                          struct shape stack) {
    if (!node)
        return NULL;
    for (int axis = node->shape.rank - 2; axis < node->shape.rank; axis++)
        stack.lengths[stack.rank++] = node->shape.lengths[axis];
    return graph_broadcast(builder, node, &stack);
}

// Tells whether to stream over the terms. That keeps at least two exact sums for each result, which
// must not take more memory than holding both operands would.
static bool streams_over_terms(const struct matrix_product *sizes, enum dtype dtype) {
    struct accumulator cell = accumulator_for(REDUCE_SUM, dtype, 1);
    double rows = (double)sizes->rows, columns = (double)sizes->columns;
    return sizes->terms > BLOCK_TERMS &&
           2 * rows * columns * (double)accumulator_bytes(&cell) <
               (double)sizes->terms * (rows + columns) * (double)dtypes[dtype].size;
}

// Chooses the route, and replaces the operands with the layout that it needs.
static void choose_route(struct builder *builder, struct matrix_product *sizes,
                         const struct node **a, const struct node **b, struct shape stack,
                         enum dtype dtype) {
    struct shape a_stack = stack_of(*a), b_stack = stack_of(*b);
    sizes->matrices = shape_elements(&stack);
    sizes->b_transposed = is_transposed(*b);
    if (sizes->matrices == 1 && !sizes->b_transposed && (sizes->rows == 1 || is_transposed(*a)) &&
        streams_over_terms(sizes, dtype)) {
        sizes->route = ROUTE_BLOCKS;
        *a = sizes->rows == 1 ? *a : transpose_back(builder, *a);
        return;
    }
    *b = sizes->b_transposed ? transpose_back(builder, *b) : *b;
    if (shape_elements(&b_stack) > 1) {
        sizes->route = ROUTE_STACK;
        sizes->a_shared = shape_elements(&a_stack) == 1;
        *a = sizes->a_shared ? *a : broadcast_stack(builder, *a, stack);
        *b = broadcast_stack(builder, *b, stack);
        return;
    }
    sizes->route = ROUTE_ROWS;
    sizes->rows *= sizes->matrices;
    sizes->matrices = 1;
    if (sizes->rows == 1 && sizes->b_transposed) {
        // u @ r.T is r @ u, which streams over r.
        const struct node *vector = *a;
        *a = *b;
        *b = vector;
        sizes->rows = sizes->columns;
        sizes->columns = 1;
        sizes->b_transposed = false;
    }
}

// Checks the operands' shapes. Finds the matrices' lengths, and the shapes of the stack and of the
// result.
static bool measure_matrices(struct builder *builder, const struct node *a, const struct node *b,
                             struct matrix_product *sizes, struct shape *stack,
                             struct shape *result) {
    const struct shape *left = &a->shape, *right = &b->shape;
    if (left->rank == 0 || right->rank == 0)
        return builder_fail(builder,
                            "'@' needs vectors or matrices, not the shapes %s and %s; "
                            "use * with a scalar",
                            shape_format(left).text, shape_format(right).text);
    sizes->terms = left->lengths[left->rank - 1];
    sizes->rows = left->rank > 1 ? left->lengths[left->rank - 2] : 1;
    sizes->columns = right->rank > 1 ? right->lengths[right->rank - 1] : 1;
    int64_t terms = right->lengths[right->rank > 1 ? right->rank - 2 : 0];
    if (terms != sizes->terms)
        return builder_fail(builder,
                            "'@' cannot multiply the shapes %s and %s: rows of %" PRId64
                            " meet columns of %" PRId64,
                            shape_format(left).text, shape_format(right).text, sizes->terms, terms);
    struct shape other = stack_of(b);
    *stack = stack_of(a);
    if (!graph_broadcast_shapes(builder, stack, &other))
        return false;
    *result = *stack;
    if (left->rank > 1)
        result->lengths[result->rank++] = sizes->rows;
    if (right->rank > 1)
        result->lengths[result->rank++] = sizes->columns;
    return builder_check_shape(builder, result);
}

struct value op_matrix_product(struct call *call) {
    struct builder *builder = call->builder;
    const struct node *a = value_to_node(builder, call->arguments[0].value);
    const struct node *b = value_to_node(builder, call->arguments[1].value);
    struct product product = {.builder = builder};
    struct matrix_product sizes = {0};
    struct shape stack = {0};
    if (!a || !b || !measure_matrices(builder, a, b, &sizes, &stack, &product.shape))
        return value_from_node(NULL);
    enum dtype dtype = typing_promote(a->dtype, b->dtype);
    if (sizes.terms == 0 || shape_elements(&product.shape) == 0)
        return value_from_node(graph_filled(builder, dtype, &product.shape, 0));
    int64_t blocks = count_blocks(sizes.terms), results = shape_elements(&product.shape);
    if (!builder_check_shape(builder, &(struct shape){2, {results, blocks}}))
        return value_from_node(NULL);
    choose_route(builder, &sizes, &a, &b, stack, working_dtype(dtype));
    int64_t inner = sizes.route == ROUTE_BLOCKS ? results : sizes.columns;
    product.routine = matrix_routine(sizes, working_dtype(dtype));
    product.blocks = (struct reduction){
        .kind = REDUCE_SUM, .outer = results / inner, .reduced = blocks, .inner = inner};
    return value_from_node(multiply(&product, a, b, dtype));
}

enum mode {
    MODE_FULL,
    MODE_SAME,
    MODE_VALID,
};

// Finds the sizes of a convolution. Every mode is a range of the full one.
static struct convolution measure_convolution(const struct shape *x, int64_t taps, enum mode mode) {
    int64_t length = x->lengths[x->rank - 1];
    int64_t shorter = min_int64(length, taps), longer = max_int64(length, taps);
    const int64_t firsts[] = {0, (shorter - 1) / 2, shorter - 1};
    const int64_t counts[] = {longer + shorter - 1, longer, longer - shorter + 1};
    return (struct convolution){.lines = shape_elements(x) / length,
                                .length = length,
                                .taps = taps,
                                .results = counts[mode],
                                .shift = firsts[mode] - (taps - 1)};
}

// Reads an operand of convolve. As in NumPy, a scalar is an array of one element.
static const struct node *read_sequence(struct call *call, const char *name) {
    const struct node *node = call_array(call, name);
    if (node && node->shape.rank == 0)
        return graph_reshape(call->builder, node, &(struct shape){1, {1}});
    if (node && node->shape.lengths[node->shape.rank - 1] == 0)
        call_fail(call, name, "%s must not be empty along the last axis, as the shape %s is", name,
                  shape_format(&node->shape).text);
    return node;
}

struct value op_convolve(struct call *call) {
    static const char *const modes[] = {"full", "same", "valid"};
    struct builder *builder = call->builder;
    const struct node *x = read_sequence(call, "x"), *taps = read_sequence(call, "taps");
    enum mode mode = (enum mode)call_choice(call, "mode", modes, (int)COUNT_OF(modes));
    if (builder_failed(builder))
        return value_from_node(NULL);
    if (taps->shape.rank > 1)
        return call_fail(call, "taps", "taps must be 1-D, not of the shape %s",
                         shape_format(&taps->shape).text);
    // As in NumPy, the longer of two vectors is the signal. It is the one that streams.
    if (x->shape.rank == 1 && x->shape.lengths[0] < taps->shape.lengths[0]) {
        const struct node *signal = taps;
        taps = x;
        x = signal;
    }
    enum dtype dtype = typing_promote(x->dtype, taps->dtype);
    struct convolution sizes = measure_convolution(&x->shape, taps->shape.lengths[0], mode);
    struct product product = {.builder = builder, .shape = x->shape};
    product.shape.lengths[x->shape.rank - 1] = sizes.results;
    int64_t blocks = count_blocks(sizes.taps);
    if (sizes.lines == 0)
        return value_from_node(graph_filled(builder, dtype, &product.shape, 0));
    if (!builder_check_shape(builder, &(struct shape){3, {sizes.lines, sizes.results, blocks}}))
        return value_from_node(NULL);
    product.routine = convolution_routine(sizes, working_dtype(dtype));
    product.blocks = (struct reduction){
        .kind = REDUCE_SUM, .outer = sizes.lines * sizes.results, .reduced = blocks, .inner = 1};
    taps = graph_view(builder, taps, &taps->shape,
                      (struct view){.offset = sizes.taps - 1, .strides = {-1}});
    return value_from_node(multiply(&product, x, taps, dtype));
}
