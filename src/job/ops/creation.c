// Builds the named constants, the casts and arange.
#include <math.h>

#include "job/language/typing.h"
#include "job/ops/operands.h"
#include "job/ops/ops.h"

struct value op_constant(struct call *call) {
    switch ((enum named_constant)call->operation->variant) {
    case CONSTANT_PI:
        return value_from_float(M_PI);
    case CONSTANT_INF:
        return value_from_float(INFINITY);
    case CONSTANT_NAN:
        return value_from_float(NAN);
    case CONSTANT_NEWAXIS:
        break;
    }
    return (struct value){.kind = VALUE_NONE};
}

struct value op_cast(struct call *call) {
    struct builder *builder = call->builder;
    enum dtype dtype = (enum dtype)call->operation->variant;
    struct value x = call_value(call, "x");
    if (x.kind == VALUE_ARRAY && dtypes[x.node->dtype].kind == KIND_COMPLEX &&
        dtypes[dtype].kind != KIND_COMPLEX && dtype != DTYPE_BOOL) {
        builder_warn(builder, "the cast to %s drops the imaginary part; write real(x) to mean that",
                     dtypes[dtype].name);
        x = value_from_node(graph_unary(builder, SCALAR_REAL, x.node));
    }
    const struct node *cast = value_to_typed_node(builder, x, dtype);
    if (dtype == DTYPE_FLOAT16 || dtype == DTYPE_BFLOAT16)
        cast = graph_cast(builder, cast, DTYPE_FLOAT32);
    return value_from_node(cast);
}

struct value op_weak_cast(struct call *call) {
    struct value x = call_value(call, "x");
    if (!value_is_weak(x))
        return op_cast(call);
    if (call->operation->variant != DTYPE_INT64 || x.kind == VALUE_COMPLEX)
        return value_weakened(op_cast(call));
    if (x.kind == VALUE_FLOAT && !(x.real > -0x1p127 && x.real < 0x1p127))
        return call_fail(call, "x", "%s has no integer value", value_describe(x).text);
    struct value integer =
        value_from_integer(x.kind == VALUE_FLOAT ? (wide_integer)x.real : x.integer);
    integer.from_param = x.from_param;
    return integer;
}

static struct value read_real(struct call *call, const char *name) {
    struct value value = value_weakened(call_value(call, name));
    if (value_is_weak(value) && value.kind != VALUE_COMPLEX)
        return value;
    return call_fail(call, name, "%s must be a real number known before the run, not %s", name,
                     value_describe(value).text);
}

static bool is_literal(struct value value, double number) {
    return !value.from_param &&
           (value.kind == VALUE_FLOAT ? value.real : (double)value.integer) == number;
}

struct range {
    struct value start, stop, step;
    enum dtype dtype; // the type that they are computed in: int64 or float64
};

static struct value combine(struct builder *builder, enum scalar_op op, enum dtype dtype,
                            struct value a, struct value b) {
    return operands_apply(builder, op, dtype, (struct value[]){a, b});
}

// Returns ceil((stop - start) / step), or 0 if that is negative.
static int64_t range_length(struct call *call, const struct range *range) {
    struct builder *builder = call->builder;
    struct value span = combine(builder, SCALAR_SUBTRACT, range->dtype, range->start, range->stop);
    enum scalar_op divide = range->dtype == DTYPE_INT64 ? SCALAR_FLOOR_DIVIDE : SCALAR_DIVIDE;
    struct value negated = combine(builder, divide, range->dtype, span, range->step);
    if (builder_failed(builder))
        return 0;
    double length = negated.kind == VALUE_FLOAT ? -negated.real : -(double)negated.integer;
    if (!(length <= (double)MAX_ELEMENTS)) {
        builder_fail(builder, "arange: the length %s",
                     isnan(length) ? "is not a number" : "is past the limit of 2^48 elements");
        return 0;
    }
    return length > 0 ? (int64_t)length + ((double)(int64_t)length < length) : 0;
}

// Tells whether rounding makes first + (second - first) differ from `second`.
static bool step_misses(struct builder *builder, const struct node *first,
                        const struct node *second) {
    if (builder_failed(builder) || dtype_is_integer(first->dtype))
        return false;
    struct value a = value_weakened(value_from_node(first));
    struct value b = value_weakened(value_from_node(second));
    struct value step = combine(builder, SCALAR_SUBTRACT, first->dtype, b, a);
    return combine(builder, SCALAR_ADD, first->dtype, a, step).real != b.real;
}

// Builds a range as NumPy fills it: the first two elements are rounded to the type, and their
// difference is the step.
static const struct node *build_range(struct builder *builder, const struct range *range,
                                      int64_t length, enum dtype dtype) {
    struct shape shape = {.rank = 1, .lengths = {length}};
    if (length == 0)
        return graph_filled(builder, dtype, &shape, 0);
    const struct node *first = value_to_typed_node(builder, range->start, dtype);
    if (length == 1)
        return graph_broadcast(builder, first, &shape);
    const struct node *index =
        graph_generator(builder, DTYPE_INT64, &shape, (struct generator){.kind = GENERATOR_INDEX});
    const struct node *result = graph_cast(builder, index, dtype);
    if (is_literal(range->start, 0) && is_literal(range->step, 1))
        return result;
    struct value next = combine(builder, SCALAR_ADD, range->dtype, range->start, range->step);
    const struct node *second = value_to_typed_node(builder, next, dtype);
    const struct node *step = graph_binary(builder, SCALAR_SUBTRACT, second, first);
    result = graph_binary(builder, SCALAR_MULTIPLY, result, step);
    result = graph_binary(builder, SCALAR_ADD, first, result);
    if (!step_misses(builder, first, second))
        return result;
    const struct node *one = graph_filled(builder, DTYPE_INT64, &shape, 1);
    return graph_where(builder, graph_binary(builder, SCALAR_EQUAL, index, one), second, result);
}

struct value op_arange(struct call *call) {
    struct range range = {.start = value_from_integer(0), .stop = read_real(call, "start")};
    if (call_has(call, "stop")) {
        range.start = range.stop;
        range.stop = read_real(call, "stop");
    }
    range.step = read_real(call, "step");
    range.dtype = typing_promote(
        DTYPE_INT64, typing_common_dtype((struct value[]){range.start, range.stop, range.step}, 3));
    enum dtype dtype = call_dtype(call, "dtype", range.dtype);
    if (builder_failed(call->builder))
        return value_from_node(NULL);
    if (range.step.kind == VALUE_FLOAT ? range.step.real == 0 : range.step.integer == 0)
        return call_fail(call, "step", "step must not be zero");
    if (dtype == DTYPE_BOOL)
        return call_fail(call, "dtype", "a range cannot be bool");
    return value_from_node(build_range(call->builder, &range, range_length(call, &range), dtype));
}
