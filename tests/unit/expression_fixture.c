#include "tests/unit/expression_fixture.h"

#include <string.h>

#include "kernels/loops.h"

static struct arena arena;
static struct error error;
static struct builder builder = {.arena = &arena, .error = &error};

struct builder *fixture_builder(void) {
    return &builder;
}

int fixture_reset(void **state) {
    (void)state;
    arena_free(&arena);
    error = (struct error){0};
    builder = (struct builder){.arena = &arena, .error = &error};
    return 0;
}

static struct value array(enum dtype dtype, struct shape shape) {
    return value_from_node(graph_source(&builder, dtype, &shape, NULL));
}

static struct value named_value(const char *name) {
    for (enum dtype dtype = DTYPE_BOOL; dtype <= DTYPE_COMPLEX128; dtype++)
        if (strcmp(name, dtype == DTYPE_BOOL ? "flags" : dtypes[dtype].suffix) == 0)
            return array(dtype, (struct shape){1, {3}});
    if (strcmp(name, "var") == 0)
        return array(DTYPE_FLOAT32, (struct shape){1, {3}});
    if (strcmp(name, "cube") == 0)
        return array(DTYPE_INT64, (struct shape){3, {2, 3, 4}});
    if (strcmp(name, "empty") == 0)
        return array(DTYPE_FLOAT32, (struct shape){2, {0, 3}});
    if (strcmp(name, "cut") == 0)
        return value_from_element(DTYPE_FLOAT64, (union element){.f64 = 2.5}, true);
    if (strcmp(name, "n") == 0)
        return value_from_element(DTYPE_INT64, (union element){.i64 = 4}, true);
    return strcmp(name, "mode") == 0 ? value_from_string("same") : value_from_node(NULL);
}

static bool lookup(void *context, const char *name, struct value *value) {
    (void)context;
    *value = named_value(name);
    return value->kind != VALUE_FAILED;
}

static void offer_names(void *context, struct suggestion *suggestion) {
    (void)context;
    suggestion_offer(suggestion, "cube");
    suggestion_offer(suggestion, "flags");
}

struct value fixture_try(const char *text) {
    struct scope scope = {.lookup = lookup, .offer_names = offer_names};
    struct expression expression;
    struct value value = {0};
    error = (struct error){0};
    if (expression_parse(&arena, text, (struct place){"job.yaml", 1, 1}, &expression, &error) ==
        STATUS_OK)
        expression_evaluate(&expression, &builder, &scope, &value);
    return value;
}

struct value fixture_value(const char *text) {
    struct value value = fixture_try(text);
    if (builder_failed(&builder))
        fail_msg("%.200s: %s", text, error.message);
    return value;
}

const struct node *fixture_node(const char *text) {
    const struct node *node = value_to_node(&builder, fixture_value(text));
    assert_non_null(node);
    return node;
}

static struct label describe(const char *text) {
    const struct node *node = fixture_node(text);
    if (value_is_weak(fixture_value(text)))
        return label_format("weak %s",
                            dtype_format_element(node->dtype, node->constant.value).text);
    return label_format("%s %s", dtypes[node->dtype].name, shape_format(&node->shape).text);
}

static void expect(expression_case row, const char *found) {
    if (strcmp(found, row[1]) != 0)
        fail_msg("%s gave '%s', not '%s'", row[0], found, row[1]);
}

void assert_results(expression_case cases[], size_t count) {
    for (size_t i = 0; i < count; i++)
        expect(cases[i], describe(cases[i][0]).text);
}

static int64_t viewed_index(const struct node *node, int64_t index) {
    int64_t flat = node->view.offset;
    for (int axis = node->shape.rank - 1; axis >= 0; axis--) {
        flat += index % node->shape.lengths[axis] * node->view.strides[axis];
        index /= node->shape.lengths[axis];
    }
    return flat;
}

// The plainest reading of graph.h, one element at a time.
static union element compute(const struct node *node, int64_t index) {
    assert_true(index >= 0 && index < shape_elements(&node->shape));
    union element result = {.words = {0, 0}}, operands[MAX_NODE_INPUTS];
    switch (node->kind) {
    case NODE_CONSTANT:
        return node->constant.value;
    case NODE_VALUES:
        return dtype_element_at(node->dtype, node->values, index);
    case NODE_GENERATOR:
        loop_generate(&node->generator, node->dtype, &result, index, 1);
        return result;
    case NODE_SCALAR:
        for (int i = 0; i < node->input_count; i++)
            operands[i] = compute(node->inputs[i], index);
        loop_scalar(node->scalar, node->inputs[node->input_count - 1]->dtype, &result,
                    (const void *[]){&operands[0], &operands[1], &operands[2]}, 1);
        return result;
    case NODE_CAST:
        return graph_cast_element(node->inputs[0]->dtype, node->dtype,
                                  compute(node->inputs[0], index));
    case NODE_GUARD:
    case NODE_RESHAPE:
        return compute(node->inputs[0], index);
    case NODE_VIEW:
        return compute(node->inputs[0], viewed_index(node, index));
    default:
        fail_msg("the fixture cannot compute a node of kind %d", node->kind);
        return result;
    }
}

void assert_elements(expression_case cases[], size_t count) {
    for (size_t i = 0; i < count; i++) {
        const struct node *node = fixture_node(cases[i][0]);
        struct label found = {""};
        for (int64_t index = 0; index < shape_elements(&node->shape); index++)
            found = label_format("%s%s%s", found.text, index ? " " : "",
                                 dtype_format_element(node->dtype, compute(node, index)).text);
        expect(cases[i], found.text);
    }
}

void assert_errors(expression_case cases[], size_t count) {
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(fixture_try(cases[i][0]).kind, VALUE_FAILED);
        if (error.status != STATUS_INVALID || !error.located || !strstr(error.message, cases[i][1]))
            fail_msg("%.200s gave '%s', without '%s'", cases[i][0], error.message, cases[i][1]);
    }
}
