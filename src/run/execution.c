#include "run/execution.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/system.h"

static atomic_bool interrupted;

void interrupt_request(void) {
    atomic_store(&interrupted, true);
}

bool interrupt_is_requested(void) {
    return atomic_load(&interrupted);
}

enum status interrupt_check(struct error *error) {
    if (!interrupt_is_requested())
        return STATUS_OK;
    return fail(error, STATUS_INTERRUPTED,
                "interrupted by a signal; no output was changed, and the same command resumes");
}

// What spoils the work so far outranks what only stops it, and a mismatch outranks all: a GPU that
// is wrong may well fail too.
static int gravity(const struct error *error) {
    if (error->status == STATUS_OK)
        return 0;
    if (error->status == STATUS_INTERRUPTED || error_is_of_gpu(error))
        return 1;
    return error->status == STATUS_MISMATCH ? 3 : 2;
}

static void report(struct execution *execution, int entry, const struct error *error) {
    struct outcome *outcome = execution->outcome;
    pthread_mutex_lock(&execution->lock);
    if (gravity(error) > gravity(&outcome->error)) {
        outcome->error = *error;
        outcome->faulty_entry = entry;
    }
    outcome->gpu_failed |= error_is_of_gpu(error);
    if (gravity(error) > 1)
        atomic_store(&execution->spoiled, true);
    atomic_store(&execution->cancelled, true);
    pthread_mutex_unlock(&execution->lock);
}

void execution_report(struct execution *execution, const struct error *error) {
    if (error->status != STATUS_OK)
        report(execution, NONE, error);
}

void execution_report_fault(struct execution *execution, int entry, struct error *error) {
    report(execution, entry, error);
}

bool execution_is_cancelled(struct execution *execution) {
    if (interrupt_is_requested()) {
        struct error error = {0};
        interrupt_check(&error);
        execution_report(execution, &error);
    }
    return atomic_load(&execution->cancelled);
}

void execution_time(struct execution *execution, enum stage stage, double start) {
    double seconds = system_seconds() - start;
    pthread_mutex_lock(&execution->lock);
    execution->outcome->stage_seconds[stage] += seconds;
    pthread_mutex_unlock(&execution->lock);
}

uint64_t *execution_total(const struct execution *execution, int state) {
    return pass_state_in(execution->pass, execution->totals, state);
}

enum status execution_enter_pass(struct execution *execution, int index, struct error *error) {
    const struct plan *plan = execution->plan;
    struct progress *progress = &execution->outcome->progress;
    execution->pass_index = index;
    execution->pass = index < plan->pass_count ? &plan->passes[index] : NULL;
    row_set_free(&execution->done);
    free(execution->totals);
    execution->totals = NULL;
    if (!execution->pass)
        return STATUS_OK;
    atomic_store(&progress->rows, 0);
    atomic_store(&progress->resumed_rows, 0);
    atomic_store(&progress->pass, index);
    execution->totals = calloc(pass_state_bytes(execution->pass) + 1, 1);
    return execution->totals ? STATUS_OK : fail_memory(error);
}

void execution_notify(struct execution *execution, const char *format, ...) {
    char notice[sizeof execution->outcome->error.message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(notice, sizeof notice, format, arguments);
    va_end(arguments);
    text_format(&execution->outcome->notices, "%s\n", notice);
    if (execution->request->notify)
        execution->request->notify(notice);
}

size_t pass_state_bytes(const struct pass *pass) {
    return pass->layout.results - pass->layout.states;
}

bool sink_fills_whole(const struct sink *sink) {
    return sink->kind == SINK_WHOLE || sink->kind == SINK_REDUCTION;
}

struct span sink_bytes(const struct pass *pass, const struct sink *sink,
                       const struct span spans[]) {
    struct span span = spans[pass->buffers[sink->buffer].window];
    int64_t size = (int64_t)dtypes[sink->node->dtype].size;
    return (struct span){span.first * size, span.count * size};
}

enum status check_inputs(const struct job *job, struct error *error) {
    for (size_t i = 0; i < job->input_count; i++)
        TRY(source_check_unchanged(job->inputs[i].source, error));
    return STATUS_OK;
}
