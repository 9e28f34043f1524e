// Builds arithmetic and the elementary functions. Most of the work is to choose the type that each
// computes in.
#include "job/language/typing.h"
#include "job/ops/operands.h"
#include "job/ops/ops.h"

static enum scalar_op row_op(const struct call *call) {
    return (enum scalar_op)call->operation->variant;
}

static const char *advice_for(enum scalar_op op, enum dtype dtype) {
    if (dtype == DTYPE_BOOL)
        return op == SCALAR_SUBTRACT   ? "; write a ^ b, or cast with int8()"
               : op == SCALAR_NEGATIVE ? "; write ~x, or cast with int8()"
                                       : "; cast with int8()";
    if (op == SCALAR_AND || op == SCALAR_OR)
        return "; comparisons need parentheses, as in (a > 0) & (b > 0)";
    return op == SCALAR_XOR ? "; for a power, write a ** b" : "";
}

static struct value fail_type(struct call *call, const struct operands *operands) {
    enum dtype first = typing_common_dtype(operands->values, 1);
    enum dtype last = typing_common_dtype(&operands->values[operands->count - 1], 1);
    if (dtype_is_integer(first) && dtype_is_integer(last))
        return value_fail(call->builder, "%s is not defined between %s and %s; cast one of them",
                          call_title(call).text, dtypes[first].name, dtypes[last].name);
    return value_fail(call->builder, "%s is not defined for %s%s", call_title(call).text,
                      dtypes[operands->dtype].name, advice_for(row_op(call), operands->dtype));
}

static struct value apply_row(struct call *call, const struct operands *operands,
                              enum dtype dtype) {
    if (!scalar_op_accepts(row_op(call), dtype))
        return fail_type(call, operands);
    return operands_apply(call->builder, row_op(call), dtype, operands->values);
}

// Returns the type for an operation in which bools count as numbers. NumPy takes them as int8, and
// Python as integers.
static enum dtype counting_dtype(const struct operands *operands) {
    return operands->dtype == DTYPE_BOOL ? DTYPE_INT8 : operands->dtype;
}

static enum dtype arithmetic_dtype(enum scalar_op op, const struct operands *operands) {
    switch (op) {
    case SCALAR_ADD:
    case SCALAR_SUBTRACT:
    case SCALAR_MULTIPLY:
    case SCALAR_NEGATIVE:
    case SCALAR_SIGN:
        return operands->weak ? counting_dtype(operands) : operands->dtype;
    default:
        return scalar_op_accepts(op, DTYPE_BOOL) ? operands->dtype : counting_dtype(operands);
    }
}

struct value op_arithmetic(struct call *call) {
    struct operands operands;
    if (!operands_read(call, call->count, &operands))
        return value_from_node(NULL);
    enum dtype dtype = arithmetic_dtype(row_op(call), &operands);
    if (row_op(call) == SCALAR_SUBTRACT && dtypes[dtype].kind == KIND_UNSIGNED)
        builder_warn(call->builder,
                     "%s subtraction wraps around below zero; cast to a signed or float type first",
                     dtypes[dtype].name);
    return apply_row(call, &operands, dtype);
}

struct value op_add(struct call *call) {
    struct value a = call->arguments[0].value, b = call->arguments[1].value;
    if (a.kind != VALUE_TUPLE || b.kind != VALUE_TUPLE)
        return op_arithmetic(call);
    // `+` joins two tuples, for shapes such as x.shape[:-1] + (2, 8).
    if (a.count + b.count > MAX_DIMENSIONS)
        return value_fail(call->builder, "joined tuples are past the limit of %d dimensions",
                          MAX_DIMENSIONS);
    struct value *items = builder_allocate(call->builder, a.count + b.count, sizeof *items);
    for (size_t i = 0; items && i < a.count + b.count; i++)
        items[i] = i < a.count ? a.items[i] : b.items[i - a.count];
    return value_from_items(items, a.count + b.count);
}

struct value op_float_function(struct call *call) {
    struct operands operands;
    if (!operands_read(call, call->count, &operands))
        return value_from_node(NULL);
    if (operands.weak)
        return apply_row(call, &operands, typing_promote(operands.dtype, DTYPE_FLOAT64));
    return apply_row(call, &operands, typing_common_inexact_dtype(operands.values, operands.count));
}

// Returns a function's result for a type on which it has no work to do, such as isnan of an
// integer.
static struct value trivial_result(struct call *call, const struct operands *operands) {
    enum scalar_op op = row_op(call);
    if (op != SCALAR_ISNAN && op != SCALAR_ISFINITE && op != SCALAR_IMAG) {
        if (op == SCALAR_CONJ && !operands->weak)
            return value_from_node(
                graph_cast(call->builder, operands->values[0].node, counting_dtype(operands)));
        return operands->values[0];
    }
    enum dtype dtype = op == SCALAR_IMAG ? operands->dtype : DTYPE_BOOL;
    struct value filled = value_from_node(
        graph_filled(call->builder, dtype, &operands->shape, op == SCALAR_ISFINITE));
    return operands->weak ? value_weakened(filled) : filled;
}

struct value op_exact_function(struct call *call) {
    struct operands operands;
    if (!operands_read(call, 1, &operands))
        return value_from_node(NULL);
    if (!scalar_op_accepts(row_op(call), operands.dtype) &&
        dtypes[operands.dtype].kind != KIND_COMPLEX)
        return trivial_result(call, &operands);
    return apply_row(call, &operands, operands.dtype);
}

struct value op_divide(struct call *call) {
    struct operands operands;
    if (!operands_read(call, 2, &operands))
        return value_from_node(NULL);
    enum dtype dtype = dtypes[operands.dtype].kind < KIND_FLOAT ? DTYPE_FLOAT64 : operands.dtype;
    return operands_apply(call->builder, SCALAR_DIVIDE, dtype, operands.values);
}

struct value op_positive(struct call *call) {
    struct operands operands;
    if (!operands_read(call, 1, &operands))
        return value_from_node(NULL);
    if (operands.dtype != DTYPE_BOOL)
        return operands.values[0];
    if (!operands.weak)
        return fail_type(call, &operands);
    operands.values[0].kind = VALUE_INTEGER;
    return operands.values[0];
}

struct value op_square(struct call *call) {
    struct operands operands;
    if (!operands_read(call, 1, &operands))
        return value_from_node(NULL);
    struct value x = operands.values[0];
    return operands_apply(call->builder, SCALAR_MULTIPLY, counting_dtype(&operands),
                          (struct value[]){x, x});
}

// Tells whether the exponent is one real number that is known before the run, and reads it.
static bool constant_exponent(struct value exponent, double *number) {
    if (exponent.kind == VALUE_ARRAY && exponent.node->kind == NODE_CONSTANT)
        exponent = value_from_element(exponent.node->dtype, exponent.node->constant.value, false);
    if (!value_is_weak(exponent) || exponent.kind == VALUE_COMPLEX)
        return false;
    *number = exponent.kind == VALUE_FLOAT ? exponent.real : (double)exponent.integer;
    return true;
}

// Computes a weak integer to a negative power, such as Python's 10 ** -3. The result is correctly
// rounded as long as the positive power is exact in a double, since it is then that power's
// reciprocal.
static struct value weak_negative_power(struct builder *builder, struct value base,
                                        struct value exponent) {
    struct value rough =
        operands_apply(builder, SCALAR_POWER, DTYPE_FLOAT64, (struct value[]){base, exponent});
    double size = rough.real < 0 ? -rough.real : rough.real;
    if (size < 0x1p-52 || size >= 1)
        return rough;
    exponent.integer = -exponent.integer;
    struct value power =
        operands_apply(builder, SCALAR_POWER, DTYPE_INT64, (struct value[]){base, exponent});
    return operands_apply(builder, SCALAR_DIVIDE, DTYPE_FLOAT64,
                          (struct value[]){value_from_integer(1), power});
}

static struct value constant_power(struct builder *builder, const struct operands *operands,
                                   double exponent) {
    struct value base = operands->values[0];
    enum dtype dtype = counting_dtype(operands);
    if (exponent < 0 && dtype_is_integer(dtype)) {
        if (operands->weak)
            return weak_negative_power(builder, base, operands->values[1]);
        return value_fail(builder, "a negative integer power; write the exponent as a float, such "
                                   "as -1.0");
    }
    // NumPy takes `flags ** 2` as square(flags), whose type is int8.
    if (exponent == 2 && operands->values[1].kind == VALUE_INTEGER && base.kind == VALUE_ARRAY &&
        base.node->dtype == DTYPE_BOOL)
        dtype = DTYPE_INT8;
    // A weak base must take the exponent's type, which the forms below would lose.
    if (!operands->weak)
        base = value_from_node(value_to_typed_node(builder, base, dtype));
    if (exponent == 2)
        return operands_apply(builder, SCALAR_MULTIPLY, dtype, (struct value[]){base, base});
    if (exponent == 0.5)
        return operands_apply(builder, SCALAR_SQRT, dtype, &base);
    if (exponent == -1)
        return operands_apply(builder, SCALAR_DIVIDE, dtype,
                              (struct value[]){value_from_integer(1), base});
    return operands_apply(builder, SCALAR_POWER, dtype, operands->values);
}

struct value op_power(struct call *call) {
    struct builder *builder = call->builder;
    struct operands operands;
    if (!operands_read(call, 2, &operands))
        return value_from_node(NULL);
    struct value exponent = operands.values[1];
    double number = 0;
    if (constant_exponent(exponent, &number)) {
        struct value power = constant_power(builder, &operands, number);
        power.from_param = operands.values[0].from_param || exponent.from_param;
        if (power.kind == VALUE_ARRAY)
            return value_from_node(graph_broadcast(builder, power.node, &operands.shape));
        return power;
    }
    enum dtype dtype = counting_dtype(&operands);
    struct value power = operands_apply(builder, SCALAR_POWER, dtype, operands.values);
    if (!dtype_is_integer(dtype) || dtypes[exponent.node->dtype].kind != KIND_SIGNED)
        return power;
    struct value negative = operands_apply(builder, SCALAR_LESS, exponent.node->dtype,
                                           (struct value[]){exponent, value_from_integer(0)});
    return value_from_node(
        graph_guard(builder, power.node, negative.node, "a negative integer power"));
}

// Reads a bound of clip, which is argument `index` or, under its newer keyword, argument `index +
// 2`. `side` is -1 for the lower bound and 1 for the upper. Returns false if there is no bound.
static bool read_bound(struct call *call, struct value x, int index, int side,
                       struct value *bound) {
    const struct argument *older = &call->arguments[index], *newer = &call->arguments[index + 2];
    if (older->value.kind == VALUE_NONE && newer->value.kind == VALUE_NONE)
        return false;
    if (older->value.kind != VALUE_NONE && newer->value.kind != VALUE_NONE)
        call_fail(call, newer->name, "give %s or %s, not both", older->name, newer->name);
    *bound = call_operand(call, older->value.kind == VALUE_NONE ? index + 2 : index);
    // A bound beyond the array's integer type clips nothing, so it need not fit.
    return x.kind != VALUE_ARRAY || !dtype_is_integer(x.node->dtype) ||
           bound->kind != VALUE_INTEGER ||
           typing_compare_with_range(bound->integer, x.node->dtype) != side;
}

struct value op_clip(struct call *call) {
    struct value values[3] = {call_operand(call, 0)};
    enum scalar_op ops[3];
    int count = 1;
    if (read_bound(call, values[0], 1, -1, &values[count]))
        ops[count++] = SCALAR_MAXIMUM;
    if (read_bound(call, values[0], 2, 1, &values[count]))
        ops[count++] = SCALAR_MINIMUM;
    enum dtype dtype = typing_common_dtype(values, count);
    struct value result = values[0];
    for (int i = 1; i < count; i++)
        if (values[i].kind == VALUE_ARRAY)
            result = value_from_node(value_to_typed_node(call->builder, result, dtype));
    for (int i = 1; i < count; i++)
        result = operands_apply(call->builder, ops[i], dtype, (struct value[]){result, values[i]});
    return result;
}
