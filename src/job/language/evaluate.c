// Runs an expression's instructions. Arrays are not computed here: operations add graph nodes.
#include <stdlib.h>
#include <string.h>

#include "job/language/call.h"
#include "job/language/expression.h"
#include "job/language/syntax.h"
#include "job/language/user_kernels.h"
#include "job/ops/ops.h"

// These functions of Python and NumPy are absent, so the error says how to write them here.
static const struct {
    const char *name, *spelling;
} other_spellings[] = {
    {"absolute", "abs(x)"},
    {"add", "a + b"},
    {"angle", "arctan2(imag(x), real(x))"},
    {"arccos", "arctan2(sqrt(1 - x * x), x)"},
    {"arcsin", "arctan2(x, sqrt(1 - x * x))"},
    {"arctan", "arctan2(x, 1)"},
    {"argsort", "argtopk(x, k), which gives the largest first"},
    {"array", "the list alone"},
    {"atan2", "arctan2(y, x)"},
    {"average", "mean(x)"},
    {"complex", "a + 1j * b"},
    {"cosh", "(exp(x) + exp(-x)) / 2"},
    {"count_nonzero", "sum(x != 0)"},
    {"diff", "x[1:] - x[:-1]"},
    {"divide", "a / b"},
    {"dot", "a @ b"},
    {"exp2", "2.0 ** x"},
    {"full", "a dataset {generate: full, value: v, shape: [n]}"},
    {"isinf", "abs(x) == inf"},
    {"linspace", "a + arange(n) * ((b - a) / (n - 1))"},
    {"ln", "log(x)"},
    {"logical_and", "a & b"},
    {"logical_not", "~x"},
    {"logical_or", "a | b"},
    {"matmul", "a @ b"},
    {"mod", "a % b"},
    {"multiply", "a * b"},
    {"nan_to_num", "where(isnan(x), 0, x)"},
    {"nanmedian", "median(x[~isnan(x)])"},
    {"nanpercentile", "percentile(x[~isnan(x)], q)"},
    {"nanquantile", "quantile(x[~isnan(x)], q)"},
    {"nonzero", "argwhere(x != 0)"},
    {"norm", "sqrt(sum(abs(x) ** 2))"},
    {"ones", "a dataset {generate: full, value: 1.0, shape: [n]}"},
    {"outer", "a[:, None] * b"},
    {"pow", "a ** b"},
    {"power", "a ** b"},
    {"range", "arange(n)"},
    {"ravel", "reshape(x, -1)"},
    {"round", "rint(x)"},
    {"sinh", "(expm1(x) - expm1(-x)) / 2"},
    {"subtract", "a - b"},
    {"tan", "sin(x) / cos(x)"},
    {"zeros", "a dataset {generate: full, value: 0.0, shape: [n]}"},
};

static struct value evaluate_name(struct builder *builder, const struct scope *scope,
                                  const struct user_kernels *kernels, const char *name) {
    struct value value = {0};
    if (scope->lookup(scope->context, name, &value))
        return value;
    if (user_kernel_find(kernels, name))
        return value_fail(builder, "'%s' is a kernel; call it, as in %s(x)", name, name);
    const struct operation *constant = operation_find(FORM_CONSTANT, name);
    if (constant)
        return call_operation(builder, constant, NULL, 0);
    const struct operation *function = operation_find(FORM_FUNCTION, name);
    if (function && (function->build == op_cast || function->build == op_weak_cast))
        return (struct value){.kind = VALUE_DTYPE, .dtype = (enum dtype)function->variant};
    if (function)
        return value_fail(builder, "'%s' is a function; write %s", name, function->signature);
    struct suggestion suggestion = {.wrong = name};
    scope->offer_names(scope->context, &suggestion);
    operation_offer_names(FORM_CONSTANT, &suggestion);
    // Short words are near too many names, so these are offered only for a slip of case or of one
    // letter.
    struct suggestion word = {.wrong = name};
    suggestion_offer(&word, "True");
    suggestion_offer(&word, "False");
    suggestion_offer(&word, "None");
    for (enum dtype dtype = 0; dtype < DTYPE_COUNT; dtype++)
        suggestion_offer(&word, dtypes[dtype].name);
    if (word.best && word.distance <= 1)
        suggestion_offer(&suggestion, word.best);
    return value_fail(builder, "unknown name '%s'%s", name, suggestion_hint(&suggestion).text);
}

static struct value evaluate_call(struct builder *builder, struct user_kernels *kernels,
                                  const char *name, const struct argument *arguments,
                                  size_t count) {
    const struct user_kernel *kernel = user_kernel_find(kernels, name);
    if (kernel)
        return user_kernel_call(builder, kernels, kernel, arguments, count);
    const struct operation *function = operation_find(FORM_FUNCTION, name);
    if (function && function->build == op_where && count == 1)
        return value_fail(builder, "where takes a condition and two values; for the positions of "
                                   "the true elements, write argwhere(mask)");
    if (function)
        return call_operation(builder, function, arguments, count);
    for (size_t i = 0; i < COUNT_OF(other_spellings); i++)
        if (strcmp(name, other_spellings[i].name) == 0)
            return value_fail(builder, "unknown function '%s'; write %s", name,
                              other_spellings[i].spelling);
    struct suggestion suggestion = {.wrong = name};
    user_kernels_offer(kernels, &suggestion);
    operation_offer_names(FORM_FUNCTION, &suggestion);
    return value_fail(builder, "unknown function '%s'%s", name, suggestion_hint(&suggestion).text);
}

static struct value evaluate_chain(struct builder *builder, const struct argument links[2]) {
    if (!value_is_single(links[0].value) || !value_is_single(links[1].value))
        return value_fail(builder, "comparisons of arrays do not chain; write (a < b) & (b < c), "
                                   "with the parentheses");
    return call_operation(builder, operation_find(FORM_INFIX, "&"), links, 2);
}

static struct value collect(struct builder *builder, enum value_kind kind,
                            const struct argument *operands, size_t count) {
    struct value *items = builder_allocate(builder, count, sizeof *items);
    for (size_t i = 0; items && i < count; i++)
        items[i] = operands[i].value;
    return (struct value){.kind = kind, .items = items, .count = count};
}

static struct value execute(struct builder *builder, const struct scope *scope,
                            struct user_kernels *kernels,
                            const struct syntax_instruction *instruction,
                            const struct argument *operands) {
    switch (instruction->kind) {
    case SYNTAX_LITERAL:
        return instruction->literal;
    case SYNTAX_NAME:
        return evaluate_name(builder, scope, kernels, instruction->name);
    case SYNTAX_CALL:
        return evaluate_call(builder, kernels, instruction->name, operands, instruction->count);
    case SYNTAX_OPERATOR:
    case SYNTAX_LINK:
        return call_operation(builder, instruction->operation, operands, instruction->count);
    case SYNTAX_CHAIN:
        return evaluate_chain(builder, operands);
    case SYNTAX_TUPLE:
        return collect(builder, VALUE_TUPLE, operands, instruction->count);
    case SYNTAX_SLICE:
        return collect(builder, VALUE_SLICE, operands, instruction->count);
    case SYNTAX_KEYWORD:
        break;
    }
    return operands[0].value;
}

static bool is_subscript(const struct syntax_instruction *instruction) {
    return instruction->kind == SYNTAX_OPERATOR && instruction->operation->build == op_subscript;
}

bool expression_is_compound(const struct expression *expression) {
    const struct syntax_instruction *last =
        &expression->instructions[expression->instruction_count - 1];
    if (last->kind != SYNTAX_OPERATOR)
        return last->kind == SYNTAX_CHAIN;
    return !is_subscript(last) && last->operation->form != FORM_ATTRIBUTE;
}

// Warns of histogram(...)[0] and [1]. NumPy's histogram gives a pair, so its users write those for
// the counts and the edges.
static void warn_of_histogram_pair(struct builder *builder, const struct user_kernels *kernels,
                                   const struct syntax_instruction next[], size_t count) {
    if (count < 4 || next[0].kind != SYNTAX_CALL || strcmp(next[0].name, "histogram") != 0 ||
        user_kernel_find(kernels, next[0].name))
        return;
    if (next[1].kind != SYNTAX_LITERAL || next[1].literal.kind != VALUE_INTEGER ||
        next[2].kind != SYNTAX_TUPLE || next[2].count != 1 || !is_subscript(&next[3]))
        return;
    if (next[1].literal.integer == 0)
        builder_warn(builder, "histogram gives only the counts, so [0] is the first bin; leave it "
                              "out for all of them");
    if (next[1].literal.integer == 1)
        builder_warn(builder, "histogram gives only the counts, so [1] is the second bin, and not "
                              "the edges");
}

static struct place earlier(struct place a, struct place b) {
    return a.line < b.line || (a.line == b.line && a.column < b.column) ? a : b;
}

enum status expression_evaluate(const struct expression *expression, struct builder *builder,
                                const struct scope *scope, struct value *result) {
    return expression_evaluate_with(expression, builder, scope, NULL, result);
}

enum status expression_evaluate_with(const struct expression *expression, struct builder *builder,
                                     const struct scope *scope, struct user_kernels *kernels,
                                     struct value *result) {
    // No instruction adds more than one value.
    struct argument *stack = calloc(expression->instruction_count + 1, sizeof *stack);
    if (!stack)
        return fail_memory(builder->error);
    size_t depth = 0;
    for (size_t i = 0; i < expression->instruction_count && !builder_failed(builder); i++) {
        const struct syntax_instruction *instruction = &expression->instructions[i];
        depth -= instruction->count;
        struct argument *top = &stack[depth];
        builder->place = instruction->place;
        warn_of_histogram_pair(builder, kernels, instruction, expression->instruction_count - i);
        top->value = execute(builder, scope, kernels, instruction, top);
        top->name = instruction->kind == SYNTAX_KEYWORD ? instruction->name : NULL;
        top->place =
            instruction->count ? earlier(top->place, instruction->place) : instruction->place;
        depth += instruction->kind == SYNTAX_LINK ? 2 : 1;
    }
    *result = builder_failed(builder) ? value_from_node(NULL) : stack[0].value;
    free(stack);
    builder->place = expression->place;
    return builder->error->status;
}
