// Lets elementwise operations and properties take selections, though their builders know only
// arrays.

#include "job/language/selection.h"
#include "job/ops/ops.h"

static bool is_elementwise(const struct operation *operation) {
    // `and`, `or` and `not` stand among the operators, but take only single values.
    return operation->group->is_elementwise && operation->build != op_boolean;
}

// Fails unless broadcasting lines `other` up with the selection, whatever its length turns out to
// be.
static bool check_partner(struct call *call, struct value selection, struct value other) {
    int rank = selection_shape(selection).rank;
    struct shape shape = selection_shape(other);
    const char *advice = NULL;
    if (other.mask && other.mask != selection.mask)
        advice = "they must be selected by the same mask";
    else if (other.mask && shape.rank != rank)
        advice = "give them as many axes, as in s[:, None]";
    else if (!other.mask && (shape.rank > rank || (shape.rank == rank && shape.lengths[0] != 1)))
        advice = "select from both, as in x[mask] + y[mask]";
    if (advice)
        builder_fail(call->builder, "%s cannot combine %s with %s; %s", call_title(call).text,
                     value_describe(selection).text, value_describe(other).text, advice);
    return !advice;
}

// If the call has put a guard on its result, makes that guard ignore the elements that are left
// out.
static const struct node *mask_guard(struct call *call, const struct node *result,
                                     const struct node *mask) {
    if (result->kind != NODE_GUARD)
        return result;
    for (int i = 0; i < call->count; i++)
        if (call->arguments[i].value.kind == VALUE_ARRAY && call->arguments[i].value.node == result)
            return result;
    const struct node *kept = selection_spread(call->builder, value_from_selection(result, mask));
    const struct node *violated = graph_binary(call->builder, SCALAR_AND, result->inputs[1], kept);
    return graph_guard(call->builder, result->inputs[0], violated, result->guard_cause);
}

static struct value build_elementwise(struct call *call, struct value selection) {
    for (int i = 0; i < call->count; i++) {
        struct value *value = &call->arguments[i].value;
        if (value->kind == VALUE_TUPLE)
            *value = call_operand(call, i);
        if (value->kind != VALUE_ARRAY && value->kind != VALUE_SELECTION)
            continue;
        if (!check_partner(call, selection, *value))
            return value_from_node(NULL);
        *value = value_from_node(value->node);
    }
    if (builder_failed(call->builder))
        return value_from_node(NULL);
    struct value result = call->operation->build(call);
    if (builder_failed(call->builder))
        return value_from_node(NULL);
    return value_from_selection(mask_guard(call, result.node, selection.mask), selection.mask);
}

static struct value read_property(struct call *call, struct value selection) {
    if (call->operation->variant == PROPERTY_DTYPE)
        return (struct value){.kind = VALUE_DTYPE, .dtype = selection.node->dtype};
    if (call->operation->variant == PROPERTY_RANK)
        return value_from_integer(selection_shape(selection).rank);
    return value_fail(call->builder,
                      "the length of a selection is not known before the run; to count what "
                      "x[mask] keeps, write sum(mask)");
}

struct value selection_build_call(struct call *call) {
    for (int i = 0; i < call->count; i++) {
        struct value value = call->arguments[i].value;
        if (value.kind == VALUE_SELECTION && is_elementwise(call->operation))
            return build_elementwise(call, value);
        if (value.kind == VALUE_SELECTION && call->operation->build == op_property)
            return read_property(call, value);
    }
    return call->operation->build(call);
}
