// One pass: its epochs, and the results that exist when they have all ended.
#include <string.h>

#include "base/system.h"
#include "run/checkpoint/checkpointer.h"
#include "run/epoch.h"
#include "run/ranks/roles.h"

static struct label at_element(const struct node *node, int64_t flat) {
    if (node->shape.rank == 0)
        return (struct label){""};
    return label_format(" at element %s", shape_format_position(&node->shape, flat).text);
}

static enum status finish_guard(const struct execution *execution, const struct sink *sink,
                                struct error *error) {
    const uint64_t *first = execution_total(execution, sink->state);
    if (first[0] != key_of(true, wide_type_of(DTYPE_BOOL), false, false))
        return STATUS_OK;
    const struct node *node = sink->node;
    const char *cause = node->guard_cause, *advice = cause + strcspn(cause, ";");
    return fail_at(error, node->place, "step '%s' meets %.*s%s%s", node->step,
                   (int)(advice - cause), cause,
                   at_element(node->inputs[1], (int64_t)~first[1]).text, advice);
}

static enum status finish_reduction(const struct execution *execution, const struct sink *sink,
                                    struct error *error) {
    const struct node *node = sink->node;
    struct reduced reduced = {
        .kind = REDUCE_SUM,
        .operand = execution->pass->states[sink->state].accumulator.operand,
        .result = node->dtype,
        .cells = shape_elements(&node->shape),
        .states = execution_total(execution, sink->state),
        .sums = sink->sums == NONE ? NULL : execution_total(execution, sink->sums),
        .counts = sink->counts == NONE ? NULL : execution_total(execution, sink->counts),
    };
    if (node->kind == NODE_REDUCTION) {
        reduced.kind = node->reduction.kind;
        reduced.count = node->reduction.reduced;
        reduced.ddof = node->reduction.ddof;
    }
    int64_t overflowing = accumulator_finish(&reduced, execution->wholes[node->id]);
    if (overflowing < 0)
        return STATUS_OK;
    return fail_at(error, node->place, "step '%s' meets " SUM_OVERFLOW "%s", node->step,
                   at_element(node, overflowing).text);
}

static enum status run_epochs(struct execution *execution, struct error *error) {
    const struct pass *pass = execution->pass;
    struct row_set *done = &execution->done;
    while (row_set_size(done) < pass->rows && !execution_is_cancelled(execution)) {
        if (system_seconds() >= checkpointer_deadline(execution->checkpointer))
            TRY(checkpointer_store(execution->checkpointer, error));
        if (!row_set_complement(done, pass->rows, &execution->epoch_rows))
            return fail_memory(error);
        execution->epoch_deadline = checkpointer_deadline(execution->checkpointer);
        if (execution->leader)
            leader_run_epoch(execution);
        else
            run_epoch(execution);
        if (!row_set_include(done, &execution->epoch_done))
            return fail_memory(error);
    }
    return STATUS_OK;
}

static enum status finish_sinks(const struct execution *execution, struct error *error) {
    const struct pass *pass = execution->pass;
    for (int i = 0; i < pass->sink_count; i++) {
        if (pass->sinks[i].kind == SINK_GUARD)
            TRY(finish_guard(execution, &pass->sinks[i], error));
        if (pass->sinks[i].kind == SINK_REDUCTION)
            TRY(finish_reduction(execution, &pass->sinks[i], error));
    }
    return STATUS_OK;
}

enum status run_pass(struct execution *execution) {
    struct error error = {0};
    if (run_epochs(execution, &error) == STATUS_OK && !execution_is_cancelled(execution))
        finish_sinks(execution, &error);
    execution_report(execution, &error);
    return atomic_load(&execution->cancelled) ? execution->outcome->error.status : STATUS_OK;
}
