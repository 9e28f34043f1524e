#include "job/ops/operands.h"

#include "job/language/typing.h"
#include "kernels/loops.h"

#define WIDE_BITS 128

bool operands_read(struct call *call, int count, struct operands *operands) {
    *operands = (struct operands){.count = count, .weak = true};
    bool has_array = false, has_list = false;
    for (int i = 0; i < count; i++) {
        has_array |= call->arguments[i].value.kind == VALUE_ARRAY;
        has_list |= call->arguments[i].value.kind == VALUE_TUPLE;
        operands->values[i] = call_operand(call, i);
        if (operands->values[i].kind == VALUE_ARRAY) {
            operands->weak = false;
            graph_broadcast_shapes(call->builder, &operands->shape,
                                   &operands->values[i].node->shape);
        }
    }
    // Python would repeat or compare the list itself, which is never what a job means.
    if (has_list && !has_array && call->operation->form == FORM_INFIX)
        builder_fail(call->builder, "%s does not apply to a list; cast it, as in float64([1, 2])",
                     call_title(call).text);
    operands->dtype = typing_common_dtype(operands->values, count);
    return !builder_failed(call->builder);
}

// The integer functions below return false on overflow.
static bool integer_power(wide_integer base, wide_integer exponent, wide_integer *result) {
    *result = 1;
    for (; exponent > 0; exponent /= 2) {
        if (exponent % 2 && __builtin_mul_overflow(*result, base, result))
            return false;
        if (exponent > 1 && __builtin_mul_overflow(base, base, &base))
            return false;
    }
    return true;
}

// Divides and rounds down, or takes the remainder. A zero divisor gives 0, as it does for arrays.
static bool divide(enum scalar_op op, wide_integer a, wide_integer b, wide_integer *result) {
    *result = 0;
    if (b == 0 || b == -1)
        return op == SCALAR_REMAINDER || !__builtin_mul_overflow(a, b, result);
    bool rounded_up = a % b != 0 && (a < 0) != (b < 0);
    *result = op == SCALAR_REMAINDER ? a % b + (rounded_up ? b : 0) : a / b - rounded_up;
    return true;
}

static bool shift(enum scalar_op op, wide_integer a, wide_integer count, wide_integer *result) {
    if (op == SCALAR_RIGHT_SHIFT || a == 0) {
        *result = a >> (count < WIDE_BITS ? count : WIDE_BITS - 1);
        return true;
    }
    return integer_power(2, count, result) && !__builtin_mul_overflow(a, *result, result);
}

static bool compute_integer(enum scalar_op op, wide_integer a, wide_integer b,
                            wide_integer *result) {
    switch (op) {
    case SCALAR_ADD:
        return !__builtin_add_overflow(a, b, result);
    case SCALAR_SUBTRACT:
        return !__builtin_sub_overflow(a, b, result);
    case SCALAR_MULTIPLY:
        return !__builtin_mul_overflow(a, b, result);
    case SCALAR_NEGATIVE:
        return !__builtin_sub_overflow(0, a, result);
    case SCALAR_ABS:
        return !__builtin_mul_overflow(a, a < 0 ? -1 : 1, result);
    case SCALAR_FLOOR_DIVIDE:
    case SCALAR_REMAINDER:
        return divide(op, a, b, result);
    case SCALAR_LEFT_SHIFT:
    case SCALAR_RIGHT_SHIFT:
        return shift(op, a, b, result);
    case SCALAR_POWER:
        return integer_power(a, b, result);
    default:
        return false;
    }
}

static struct value fold_integers(struct builder *builder, enum scalar_op op, wide_integer a,
                                  wide_integer b) {
    switch (op) {
    case SCALAR_EQUAL:
        return value_from_bool(a == b);
    case SCALAR_NOT_EQUAL:
        return value_from_bool(a != b);
    case SCALAR_LESS:
        return value_from_bool(a < b);
    case SCALAR_LESS_EQUAL:
        return value_from_bool(a <= b);
    case SCALAR_AND:
        return value_from_integer(a & b);
    case SCALAR_OR:
        return value_from_integer(a | b);
    case SCALAR_XOR:
        return value_from_integer(a ^ b);
    case SCALAR_INVERT:
        return value_from_integer(~a);
    case SCALAR_SIGN:
        return value_from_integer((a > 0) - (a < 0));
    case SCALAR_MINIMUM:
        return value_from_integer(a < b ? a : b);
    case SCALAR_MAXIMUM:
        return value_from_integer(a > b ? a : b);
    default:
        break;
    }
    if ((op == SCALAR_LEFT_SHIFT || op == SCALAR_RIGHT_SHIFT) && b < 0)
        return value_fail(builder, "a negative shift count");
    wide_integer result = 0;
    if (!compute_integer(op, a, b, &result))
        return value_fail(builder,
                          "integer overflow: the result needs more than %d bits; write a "
                          "number as a float, such as 2.0",
                          WIDE_BITS);
    return value_from_integer(result);
}

// Computes with the CPU path's own loops and not with the C library, since the bits must be the
// same on every machine.
static struct value fold_elements(struct builder *builder, enum scalar_op op, enum dtype dtype,
                                  struct value a, struct value b) {
    union element first, second, result = {.words = {0, 0}};
    if (!value_to_element(builder, a, dtype, &first) ||
        !value_to_element(builder, b, dtype, &second))
        return value_from_node(NULL);
    loop_scalar(op, dtype, &result, (const void *[]){&first, &second}, 1);
    dtype = scalar_op_result(op, dtype);
    if (scalar_op_accepts(SCALAR_CANONICAL, dtype)) {
        union element computed = result;
        loop_scalar(SCALAR_CANONICAL, dtype, &result, (const void *[]){&computed}, 1);
    }
    return value_from_element(dtype, result, false);
}

struct value operands_apply(struct builder *builder, enum scalar_op op, enum dtype dtype,
                            const struct value operands[]) {
    bool binary = scalar_op_arity(op) == 2;
    struct value a = operands[0], b = binary ? operands[1] : a;
    if (value_is_weak(a) && value_is_weak(b)) {
        struct value result = dtype_is_integer(dtype)
                                  ? fold_integers(builder, op, a.integer, b.integer)
                                  : fold_elements(builder, op, dtype, a, b);
        result.from_param = a.from_param || b.from_param;
        return result;
    }
    const struct node *first = value_to_typed_node(builder, a, dtype);
    if (!binary)
        return value_from_node(graph_unary(builder, op, first));
    return value_from_node(
        graph_binary(builder, op, first, value_to_typed_node(builder, b, dtype)));
}
