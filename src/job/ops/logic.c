// Builds comparisons, `where`, and Python's `and`, `or` and `not`.
#include <string.h>

#include "job/language/typing.h"
#include "job/ops/operands.h"
#include "job/ops/ops.h"

// Returns the result of a comparison whose operands are known to differ.
static bool compare_unequal(enum scalar_op op, bool first_is_lower) {
    return op == SCALAR_NOT_EQUAL || (op != SCALAR_EQUAL && first_is_lower);
}

static bool is_array_of(struct value value, enum dtype_kind kind) {
    return value.kind == VALUE_ARRAY && dtypes[value.node->dtype].kind == kind;
}

// Compares signed integers with uint64. No type holds both, so negative elements are decided
// separately.
static struct value compare_across_signs(struct builder *builder, enum scalar_op op,
                                         const struct value pair[2], int signed_side) {
    struct value number = pair[signed_side];
    struct value negative = operands_apply(builder, SCALAR_LESS, number.node->dtype,
                                           (struct value[]){number, value_from_integer(0)});
    struct value as_unsigned = operands_apply(builder, op, DTYPE_UINT64, pair);
    const struct node *if_negative = graph_filled(builder, DTYPE_BOOL, &(struct shape){0},
                                                  compare_unequal(op, signed_side == 0));
    return value_from_node(graph_where(builder, negative.node, if_negative, as_unsigned.node));
}

static struct value compare(struct builder *builder, enum scalar_op op,
                            const struct operands *operands) {
    for (int side = 0; side < 2 && !operands->weak; side++) {
        struct value own = operands->values[side], other = operands->values[1 - side];
        if (is_array_of(own, KIND_SIGNED) && is_array_of(other, KIND_UNSIGNED) &&
            other.node->dtype == DTYPE_UINT64)
            return compare_across_signs(builder, op, operands->values, side);
        if (own.kind != VALUE_INTEGER || !dtype_is_integer(operands->dtype))
            continue;
        int beyond = typing_compare_with_range(own.integer, operands->dtype);
        if (beyond != 0) {
            struct constant answer = {.value.u8 = compare_unequal(op, (beyond < 0) == (side == 0)),
                                      .from_param = own.from_param};
            return value_from_node(graph_constant(builder, DTYPE_BOOL, &operands->shape, answer));
        }
    }
    return operands_apply(builder, op, operands->dtype, operands->values);
}

struct value op_compare(struct call *call) {
    enum scalar_op op = (enum scalar_op)call->operation->variant;
    struct value a = call->arguments[0].value, b = call->arguments[1].value;
    if (a.kind == VALUE_STRING && b.kind == VALUE_STRING &&
        (op == SCALAR_EQUAL || op == SCALAR_NOT_EQUAL)) {
        struct value result =
            value_from_bool((strcmp(a.string, b.string) == 0) == (op == SCALAR_EQUAL));
        result.from_param = true;
        return result;
    }
    struct operands operands;
    if (!operands_read(call, 2, &operands))
        return value_from_node(NULL);
    return compare(call->builder, op, &operands);
}

struct value op_compare_swapped(struct call *call) {
    struct operands operands;
    if (!operands_read(call, 2, &operands))
        return value_from_node(NULL);
    struct value first = operands.values[0];
    operands.values[0] = operands.values[1];
    operands.values[1] = first;
    return compare(call->builder, (enum scalar_op)call->operation->variant, &operands);
}

static bool is_true(struct value weak) {
    return weak.kind <= VALUE_INTEGER ? weak.integer != 0 : weak.real != 0 || weak.imaginary != 0;
}

static struct value choose_weak(struct builder *builder, struct value condition,
                                const struct value choices[2]) {
    struct value chosen = choices[is_true(condition) ? 0 : 1];
    enum dtype dtype = typing_common_dtype(choices, 2);
    union element element;
    if (dtype_is_integer(dtype))
        chosen.kind = VALUE_INTEGER;
    else if (value_to_element(builder, chosen, dtype, &element))
        chosen = value_from_element(dtype, element, chosen.from_param);
    chosen.from_param |= condition.from_param;
    return chosen;
}

static struct value choose(struct builder *builder, struct value condition,
                           const struct value choices[2]) {
    if (value_is_weak(condition) && value_is_weak(choices[0]) && value_is_weak(choices[1]))
        return choose_weak(builder, condition, choices);
    enum dtype dtype = typing_common_dtype(choices, 2);
    const struct node *truth = value_to_typed_node(builder, condition, DTYPE_BOOL);
    const struct node *if_true = value_to_typed_node(builder, choices[0], dtype);
    const struct node *if_false = value_to_typed_node(builder, choices[1], dtype);
    return value_from_node(graph_where(builder, truth, if_true, if_false));
}

struct value op_where(struct call *call) {
    struct operands operands;
    if (!operands_read(call, 3, &operands))
        return value_from_node(NULL);
    return choose(call->builder, operands.values[0], &operands.values[1]);
}

struct value op_boolean(struct call *call) {
    enum scalar_op op = (enum scalar_op)call->operation->variant;
    struct operands operands;
    if (!operands_read(call, call->count, &operands))
        return value_from_node(NULL);
    struct value a = operands.values[0], b = operands.values[1];
    if (!value_is_single(a))
        return value_fail(call->builder, "%s needs one truth value, not %s; write %s",
                          call_title(call).text, value_describe(a).text,
                          op == SCALAR_AND  ? "(a) & (b)"
                          : op == SCALAR_OR ? "(a) | (b)"
                                            : "~(a)");
    if (op == SCALAR_INVERT)
        return operands_apply(call->builder, SCALAR_INVERT, DTYPE_BOOL, &a);
    return choose(call->builder, a,
                  op == SCALAR_AND ? (struct value[]){b, a} : (struct value[]){a, b});
}
