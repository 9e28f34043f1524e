// These are the constructors of the nodes that make or compute elements.
#include "graph/builder.h"

#include "kernels/reduce/rows.h"

#include "kernels/loops.h"

const struct node *graph_constant(struct builder *builder, enum dtype dtype,
                                  const struct shape *shape, struct constant constant) {
    // Equal constants must have equal bytes, the unused ones too.
    constant.value = dtype_element_at(dtype, &constant.value, 0);
    struct node draft = {
        .kind = NODE_CONSTANT, .dtype = dtype, .shape = *shape, .constant = constant};
    return builder_intern(builder, &draft);
}

union element graph_cast_element(enum dtype from, enum dtype to, union element element) {
    if (from == to)
        return element;
    union element result = {.words = {0, 0}};
    loop_cast(from, to, &result, &element, 1);
    return result;
}

const struct node *graph_filled(struct builder *builder, enum dtype dtype,
                                const struct shape *shape, double number) {
    union element value = graph_cast_element(DTYPE_FLOAT64, dtype, (union element){.f64 = number});
    return graph_constant(builder, dtype, shape, (struct constant){.value = value});
}

const struct node *graph_values(struct builder *builder, enum dtype dtype,
                                const struct shape *shape, const void *values) {
    struct node draft = {.kind = NODE_VALUES, .dtype = dtype, .shape = *shape, .values = values};
    return builder_intern(builder, &draft);
}

const struct node *graph_source(struct builder *builder, enum dtype dtype,
                                const struct shape *shape, const struct source *source) {
    struct node draft = {.kind = NODE_SOURCE, .dtype = dtype, .shape = *shape, .source = source};
    return builder_intern(builder, &draft);
}

const struct node *graph_generator(struct builder *builder, enum dtype dtype,
                                   const struct shape *shape, struct generator generator) {
    struct node draft = {
        .kind = NODE_GENERATOR, .dtype = dtype, .shape = *shape, .generator = generator};
    return builder_intern(builder, &draft);
}

static const struct node *build_scalar(struct builder *builder, enum scalar_op op,
                                       const struct node *const operands[], int count) {
    struct node draft = {.kind = NODE_SCALAR, .input_count = count, .scalar = op};
    for (int i = 0; i < count; i++)
        if (!operands[i] || !graph_broadcast_shapes(builder, &draft.shape, &operands[i]->shape))
            return NULL;
    enum dtype dtype = operands[count - 1]->dtype;
    for (int i = 0; i < count; i++) {
        enum dtype wanted = op == SCALAR_WHERE && i == 0 ? DTYPE_BOOL : dtype;
        if (operands[i]->dtype != wanted || !scalar_op_accepts(op, dtype))
            return builder_fail(builder, "%s is not defined for %s", scalar_op_name(op),
                                dtypes[operands[i]->dtype].name);
        draft.inputs[i] = graph_broadcast(builder, operands[i], &draft.shape);
    }
    draft.dtype = scalar_op_result(op, dtype);
    return builder_intern(builder, &draft);
}

const struct node *graph_unary(struct builder *builder, enum scalar_op op, const struct node *a) {
    return build_scalar(builder, op, &a, 1);
}

const struct node *graph_binary(struct builder *builder, enum scalar_op op, const struct node *a,
                                const struct node *b) {
    return build_scalar(builder, op, (const struct node *[]){a, b}, 2);
}

const struct node *graph_where(struct builder *builder, const struct node *condition,
                               const struct node *a, const struct node *b) {
    return build_scalar(builder, SCALAR_WHERE, (const struct node *[]){condition, a, b}, 3);
}

static const struct node *cast_directly(struct builder *builder, const struct node *input,
                                        enum dtype dtype) {
    if (!input || builder_failed(builder))
        return NULL;
    if (input->dtype == dtype)
        return input;
    if (input->kind == NODE_CONSTANT) {
        struct constant constant = input->constant;
        constant.value = graph_cast_element(input->dtype, dtype, constant.value);
        return graph_constant(builder, dtype, &input->shape, constant);
    }
    struct node draft = {.kind = NODE_CAST,
                         .dtype = dtype,
                         .shape = input->shape,
                         .input_count = 1,
                         .inputs = {input}};
    return builder_intern(builder, &draft);
}

static bool is_storage(enum dtype dtype) {
    return dtype == DTYPE_FLOAT16 || dtype == DTYPE_BFLOAT16;
}

const struct node *graph_cast(struct builder *builder, const struct node *input, enum dtype dtype) {
    // float16 and bfloat16 convert only from and to float32 and float64, so other casts take two
    // steps.
    if (input && input->dtype != dtype) {
        if (is_storage(input->dtype))
            input = cast_directly(builder, input, DTYPE_FLOAT32);
        else if (is_storage(dtype) && input->dtype != DTYPE_FLOAT32)
            input = cast_directly(builder, input, DTYPE_FLOAT64);
    }
    return cast_directly(builder, input, dtype);
}

const struct node *graph_guard(struct builder *builder, const struct node *input,
                               const struct node *violated, const char *cause) {
    if (!cause)
        fail_memory(builder->error);
    if (!input)
        return NULL;
    struct node draft = {.kind = NODE_GUARD,
                         .dtype = input->dtype,
                         .shape = input->shape,
                         .input_count = 2,
                         .inputs = {input, graph_broadcast(builder, violated, &input->shape)},
                         .guard_cause = cause};
    return builder_intern(builder, &draft);
}

static enum dtype reduction_result(enum reduction_kind kind, enum dtype operand) {
    switch (kind) {
    case REDUCE_SUM:
        if (dtypes[operand].kind == KIND_FLOAT)
            return operand;
        return dtypes[operand].kind == KIND_UNSIGNED ? DTYPE_UINT64 : DTYPE_INT64;
    case REDUCE_MEAN:
    case REDUCE_VAR:
    case REDUCE_STD:
        return operand == DTYPE_FLOAT32 ? DTYPE_FLOAT32 : DTYPE_FLOAT64;
    case REDUCE_ARGMIN:
    case REDUCE_ARGMAX:
        return DTYPE_INT64;
    default:
        return operand;
    }
}

const struct node *graph_routine(struct builder *builder, const struct routine *routine,
                                 const struct shape *shape, const struct node *const inputs[],
                                 int input_count) {
    if (!builder_check_shape(builder, shape))
        return NULL;
    if (shape_elements(shape) == 0)
        return graph_constant(builder, routine->result, shape, (struct constant){0});
    struct routine *copy = builder_allocate(builder, 1, sizeof *copy);
    if (!copy)
        return NULL;
    *copy = *routine;
    struct node draft = {.kind = NODE_ROUTINE,
                         .dtype = routine->result,
                         .shape = *shape,
                         .input_count = input_count,
                         .routine = copy};
    for (int i = 0; i < input_count; i++)
        draft.inputs[i] = inputs[i];
    return builder_intern(builder, &draft);
}

// Makes a reduction that keeps axis 0. Each row of the input gives a row of the result, so it can
// stream.
static const struct node *build_row_reduction(struct builder *builder, const struct node *input,
                                              const struct node *mask, const struct shape *shape,
                                              struct reduction reduction) {
    if (reduction.reduced > MAX_UNCARRIED_ELEMENTS)
        return builder_fail(builder, "a reduction that keeps axis 0 takes at most 2^29 elements to "
                                     "a result; reduce each row by itself, as in sum(x[0])");
    struct reduction counting = reduction;
    counting.kind = REDUCE_SUM;
    counting.ddof = 0;
    const struct node *inputs[] = {
        input, mask ? build_row_reduction(builder, mask, NULL, shape, counting) : NULL};
    struct row_reduction rows = {.kind = reduction.kind,
                                 .reduced = reduction.reduced,
                                 .inner = reduction.inner,
                                 .ddof = reduction.ddof,
                                 .counted = mask != NULL};
    struct routine routine = row_reduction_routine(rows, reduction.outer, input->dtype,
                                                   reduction_result(reduction.kind, input->dtype));
    const struct node *result = graph_routine(builder, &routine, shape, inputs, mask ? 2 : 1);
    if (reduction.kind != REDUCE_SUM || !dtype_is_integer(input->dtype) ||
        dtypes[input->dtype].size < 8)
        return result;
    rows.reports_overflow = true;
    routine = row_reduction_routine(rows, reduction.outer, input->dtype, DTYPE_BOOL);
    return graph_guard(builder, result, graph_routine(builder, &routine, shape, inputs, 1),
                       SUM_OVERFLOW);
}

// Tells whether the input takes less memory held whole than an exact state for each result would,
// of which a run keeps several copies. That is so for a few frames of many pixels.
static bool is_wide_and_short(const struct node *input, struct reduction reduction) {
    struct accumulator cell = accumulator_for(reduction.kind, input->dtype, 1);
    return reduction.inner >= 1 << 16 && reduction.reduced > 0 &&
           (size_t)reduction.reduced * dtypes[input->dtype].size <= 4 * accumulator_bytes(&cell);
}

static const struct node *columns_as_rows(struct builder *builder, const struct node *input,
                                          struct reduction reduction) {
    struct shape shape = {2, {reduction.inner, reduction.reduced}};
    return graph_view(builder, input, &shape, (struct view){.strides = {1, reduction.inner}});
}

const struct node *graph_reduction(struct builder *builder, const struct node *input,
                                   const struct node *mask, const struct shape *shape,
                                   struct reduction reduction) {
    if (!input)
        return NULL;
    if (reduction.outer == 1 && is_wide_and_short(input, reduction)) {
        input = columns_as_rows(builder, input, reduction);
        mask = mask ? columns_as_rows(builder, mask, reduction) : NULL;
        reduction.outer = reduction.inner;
        reduction.inner = 1;
    }
    if (builder_failed(builder))
        return NULL;
    if (reduction.outer != 1)
        return build_row_reduction(builder, input, mask, shape, reduction);
    struct node draft = {.kind = NODE_REDUCTION,
                         .dtype = reduction_result(reduction.kind, input->dtype),
                         .shape = *shape,
                         .input_count = mask ? 2 : 1,
                         .inputs = {input, mask},
                         .reduction = reduction};
    return builder_intern(builder, &draft);
}

const struct node *graph_total(struct builder *builder, enum reduction_kind kind,
                               const struct node *x) {
    if (!x)
        return NULL;
    struct reduction reduction = {
        .kind = kind, .outer = 1, .reduced = shape_elements(&x->shape), .inner = 1};
    return graph_reduction(builder, x, NULL, &(struct shape){0}, reduction);
}

const struct node *graph_all(struct builder *builder, const struct node *input) {
    const struct node *truths = graph_cast(builder, input, DTYPE_BOOL);
    if (!truths || truths->shape.rank == 0)
        return truths;
    return graph_total(builder, REDUCE_MIN, truths);
}
