// The input is expressions between semicolons, which become the outputs of one job. Each may use
// the names below, and the one before it as `_`.
#include <stdlib.h>
#include <string.h>

#include "job/language/expression.h"
#include "job/language/selection.h"
#include "tests/fuzz/fuzz.h"

enum {
    MAX_OUTPUTS = 8
};

static const char path[] = "job.yaml";

// The names are short, so that one changed byte gives another. Nothing reads these sources.
static const struct {
    const char *name;
    struct source source;
} arrays[] = {
    {"a", {.dtype = DTYPE_FLOAT64, .shape = {0, {0}}}},
    {"b", {.dtype = DTYPE_BOOL, .shape = {1, {1000}}}},
    {"c", {.dtype = DTYPE_INT16, .shape = {3, {2, 3, 4}}}},
    {"d", {.dtype = DTYPE_INT8, .shape = {8, {2, 1, 2, 3, 1, 2, 2, 4}}}},
    {"e", {.dtype = DTYPE_FLOAT32, .shape = {2, {0, 4}}}},
    {"f", {.dtype = DTYPE_INT32, .shape = {2, {1000, 0}}}},
    {"g", {.dtype = DTYPE_FLOAT32, .shape = {2, {1 << 24, 1 << 24}}}},
    {"h", {.dtype = DTYPE_FLOAT64, .shape = {1, {MAX_ELEMENTS}}}},
    {"i", {.dtype = DTYPE_INT64, .shape = {1, {1000}}}},
    {"m", {.dtype = DTYPE_FLOAT32, .shape = {2, {1000, 4}}}},
    {"r", {.dtype = DTYPE_FLOAT32, .shape = {2, {3, 1 << 30}}}},
    {"s", {.dtype = DTYPE_UINT16, .shape = {3, {20, 1 << 24, 2}}}},
    {"t", {.dtype = DTYPE_UINT8, .shape = {2, {INT64_C(1) << 33, 4}}}},
    {"u", {.dtype = DTYPE_UINT64, .shape = {1, {4}}}},
    {"w", {.dtype = DTYPE_FLOAT64, .shape = {2, {4, 4}}}},
    {"x", {.dtype = DTYPE_FLOAT32, .shape = {1, {1000}}}},
    {"z", {.dtype = DTYPE_COMPLEX64, .shape = {2, {1000, 4}}}},
};

struct evaluation {
    struct job job;
    struct builder builder;
    struct value previous;
};

static bool look_up(void *context, const char *name, struct value *value) {
    struct evaluation *evaluation = context;
    for (size_t i = 0; i < COUNT_OF(arrays); i++) {
        const struct source *source = &arrays[i].source;
        if (strcmp(name, arrays[i].name) == 0) {
            *value = value_from_node(
                graph_source(&evaluation->builder, source->dtype, &source->shape, source));
            return true;
        }
    }
    *value = evaluation->previous;
    return strcmp(name, "_") == 0;
}

static void offer_names(void *context, struct suggestion *suggestion) {
    (void)context;
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        suggestion_offer(suggestion, arrays[i].name);
}

static enum status add_output(struct evaluation *evaluation, const char *text) {
    struct job *job = &evaluation->job;
    struct builder *builder = &evaluation->builder;
    struct scope scope = {.context = evaluation, .lookup = look_up, .offer_names = offer_names};
    struct place place = {path, 1, 1};
    struct expression expression;
    struct value value = {0};
    TRY(expression_parse(&job->arena, text, place, &expression, builder->error));
    TRY(expression_evaluate(&expression, builder, &scope, &value));
    const struct node *node = value.kind == VALUE_SELECTION ? selection_fill(builder, value, true)
                                                            : value_to_node(builder, value);
    TRY(builder->error->status);
    evaluation->previous = value;
    job->outputs[job->output_count++] =
        (struct job_output){.name = builder->step, .place = place, .node = node};
    return STATUS_OK;
}

static void run(const char *data, size_t size) {
    struct error error = {0};
    struct job_output outputs[MAX_OUTPUTS];
    struct evaluation evaluation = {
        .job = {.path = path, .outputs = outputs},
        .builder = {.arena = &evaluation.job.arena, .error = &error, .step = "y"},
        .previous = value_from_element(DTYPE_INT64, (union element){.i64 = 4}, true),
    };
    char *text = terminated(data, size), *rest = text;
    enum status status = STATUS_OK;
    while (rest && status == STATUS_OK && evaluation.job.output_count < MAX_OUTPUTS)
        status = add_output(&evaluation, strsep(&rest, ";"));
    evaluation.job.graph = evaluation.builder.graph;
    if (status == STATUS_OK)
        require_sound_plans(&evaluation.job);
    else
        require_refusal_at_line(status, &error, path);
    arena_free(&evaluation.job.arena);
    free(text);
}

const struct fuzz_target expression_target = {.name = "expression", .run = run};
