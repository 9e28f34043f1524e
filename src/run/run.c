#include "run/run.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "base/system.h"
#include "device/trace.h"
#include "machine/ranks.h"
#include "run/checkpoint/checkpointer.h"
#include "run/expectations.h"
#include "run/load_arrays.h"
#include "run/ranks/roles.h"
#include "run/watchdog.h"

// Less work than this is sooner done again than stored before the outputs are finished.
#define WORTH_STORING_SECONDS 1.0

static void compile_kernel(void *context, int index) {
    struct execution *execution = context;
    struct error error = {0};
    double start = system_seconds();
    if (!execution_is_cancelled(execution))
        device_plan_build(execution->kernels, index, &error);
    execution_report(execution, &error);
    execution_time(execution, STAGE_COMPILE, start);
}

static enum status start_compiling(struct execution *execution, const char *keep,
                                   struct error *error) {
    const struct machine *machine = execution->machine;
    if (machine->pool_threads > 0)
        TRY(pool_create(&execution->pool, machine->pool_threads, error));
    if (!execution->pool && !keep)
        return STATUS_OK;
    TRY(machine_kernels(machine, execution->plan, keep, &execution->kernels, error));
    execution->compiling = (struct task){.run = compile_kernel, .context = execution};
    pool_submit(execution->pool, &execution->compiling,
                device_plan_kernel_count(execution->kernels));
    return STATUS_OK;
}

static enum status allocate_wholes(struct execution *execution, struct error *error) {
    const struct graph *graph = &execution->plan->job->graph;
    execution->wholes =
        arena_allocate(&execution->outcome->arena, (size_t)graph->node_count, sizeof(char *));
    if (!execution->wholes)
        return fail_memory(error);
    for (int id = 0; id < graph->node_count; id++)
        if (execution->plan->whole[id] &&
            !(execution->wholes[id] = system_allocate_pages(node_bytes(graph->nodes[id]))))
            return fail_memory(error);
    return STATUS_OK;
}

// Starts the threads, and fills the whole arrays that need no pass.
static enum status set_up(struct execution *execution, struct error *error) {
    const struct graph *graph = &execution->plan->job->graph;
    TRY(watchdog_start(execution, error));
    TRY(start_compiling(execution, execution->request->keep_kernels, error));
    for (int id = 0; id < graph->node_count; id++) {
        const struct node *node = graph->nodes[id];
        char *whole = execution->wholes[id];
        if (whole && node->kind == NODE_VALUES && node_bytes(node) > 0)
            memcpy(whole, node->values, node_bytes(node));
        if (whole && node->kind == NODE_SOURCE)
            TRY(read_whole(execution, node, error));
    }
    return STATUS_OK;
}

// Writes the outputs that were not streamed, and notes all digests and printed values.
static enum status collect_outputs(struct execution *execution, struct error *error) {
    const struct job *job = execution->plan->job;
    struct output_outcome *collected =
        arena_allocate(&execution->outcome->arena, job->output_count, sizeof *collected);
    if (!collected)
        return fail_memory(error);
    double start = system_seconds();
    for (size_t i = 0; i < job->output_count; i++) {
        const struct node *node = job->outputs[i].node;
        const char *whole = execution->wholes[node_without_reshapes(node)->id];
        if (whole)
            TRY(output_write(&execution->outputs.arrays[i], 0, shape_elements(&node->shape), whole,
                             error));
    }
    TRY(outputs_finish(&execution->outputs, execution->machine->threads, error));
    for (size_t i = 0; i < job->output_count; i++) {
        const struct output *output = &execution->outputs.arrays[i];
        collected[i].shape = output->shape;
        collected[i].digest =
            digest_text(&output->digest, output->wanted->node->dtype, &output->shape);
        collected[i].values = output->values;
    }
    execution_time(execution, STAGE_WRITE, start);
    execution->outcome->outputs = collected;
    return STATUS_OK;
}

static enum status run_passes(struct execution *execution, struct error *error) {
    struct outcome *outcome = execution->outcome;
    const struct plan *plan = execution->plan;
    struct row_set *left = &execution->epoch_rows;
    if (execution->pass && !row_set_complement(&execution->done, execution->pass->rows, left))
        return fail_memory(error);
    outcome->chunks_total = outcome->resumed_chunks;
    for (int i = execution->pass_index; i < plan->pass_count; i++)
        outcome->chunks_total += i == execution->pass_index
                                     ? row_set_chunks(left, plan->passes[i].chunk_rows)
                                     : plan->passes[i].chunks;
    atomic_store(&outcome->progress.resumed_rows, row_set_size(&execution->done));
    atomic_store(&outcome->progress.rows, row_set_size(&execution->done));
    while (execution->pass) {
        TRY(run_pass(execution));
        TRY(execution_enter_pass(execution, execution->pass_index + 1, error));
    }
    pool_wait(execution->pool, &execution->compiling);
    if (execution->leader) {
        // Ranks cut their rows each in their own way.
        outcome->chunks_total = outcome_sum(outcome, execution->machine).chunks;
        left->count = 0;
        leader_run_epoch(execution);
    }
    return execution_is_cancelled(execution) ? outcome->error.status : STATUS_OK;
}

static enum status finish(struct execution *execution, struct error *error) {
    struct checkpointer *checkpointer = execution->checkpointer;
    if (check_inputs(execution->plan->job, error) != STATUS_OK) {
        checkpointer_void(checkpointer);
        return error->status;
    }
    double now = system_seconds();
    if (now >= checkpointer_deadline(checkpointer) ||
        (outputs_finish_slowly(&execution->outputs) &&
         now >= checkpointer->stored_at + WORTH_STORING_SECONDS))
        TRY(checkpointer_store(checkpointer, error));
    TRY(collect_outputs(execution, error));
    TRY(check_expectations(execution, error));
    double start = system_seconds();
    trace_begin(stage_name(STAGE_PUBLISH));
    checkpointer_publish(checkpointer, error);
    trace_end();
    execution_time(execution, STAGE_PUBLISH, start);
    return error->status;
}

// A failure is in `error`, or was reported by the thread that met it.
static enum status execute(struct execution *execution, struct error *error) {
    struct outcome *outcome = execution->outcome;
    TRY(allocate_wholes(execution, error));
    TRY(set_up(execution, error));
    TRY(checkpointer_open(execution->checkpointer, error));
    if (outcome->outputs) {
        outcome->chunks_total = outcome->resumed_chunks;
        return STATUS_OK;
    }
    if (run_passes(execution, error) == STATUS_OK)
        return finish(execution, error);
    if (error->status == STATUS_OK && !atomic_load(&execution->spoiled))
        checkpointer_store(execution->checkpointer, error);
    return error->status;
}

// Its failures go to the leader with the first epoch.
static void follow(struct execution *execution) {
    struct error error = {0};
    if (allocate_wholes(execution, &error) != STATUS_OK)
        ranks_abort(&error);
    set_up(execution, &error);
    execution_report(execution, &error);
    follower_serve(execution);
}

static void lead(struct execution *execution) {
    struct error error = {0};
    if (execution->request->has_ranks)
        leader_start(execution);
    execute(execution, &error);
    execution_report(execution, &error);
    leader_dismiss(execution);
}

// A signal, a lost GPU or a full disk may be gone next time. The other failures would come again,
// and after a mismatch nothing can be trusted.
static void judge_checkpoint(struct execution *execution) {
    enum status status = execution->outcome->error.status;
    if (status != STATUS_INTERRUPTED && status != STATUS_FAILED)
        checkpointer_void(execution->checkpointer);
}

void execution_abandon(struct execution *execution) {
    pthread_mutex_lock(&execution->lock);
    judge_checkpoint(execution);
    checkpointer_abandon(execution->checkpointer);
    execution->request->abandon(execution->request->context, execution->outcome);
}

static void clean_up(struct execution *execution) {
    watchdog_stop(execution);
    pool_wait(execution->pool, &execution->compiling);
    pool_destroy(execution->pool);
    if (execution->kernels)
        device_plan_describe(execution->kernels, &execution->outcome->kernel_report);
    device_plan_destroy(execution->kernels);
    judge_checkpoint(execution);
    checkpointer_close(execution->checkpointer);
    for (int id = 0; execution->wholes && id < execution->plan->job->graph.node_count; id++)
        free(execution->wholes[id]);
    free(execution->totals);
    row_set_free(&execution->done);
    row_set_free(&execution->epoch_rows);
    row_set_free(&execution->epoch_done);
    pthread_mutex_destroy(&execution->lock);
    pthread_mutex_destroy(&execution->totals_lock);
}

enum status run_plan(const struct run_request *request, struct outcome *outcome) {
    const struct plan *plan = request->plan;
    struct execution execution = {.request = request,
                                  .plan = plan,
                                  .machine = request->machine,
                                  .validation = request->validation,
                                  .has_gpus = request->machine->limits.concurrency.gpus > 0 ||
                                              request->has_ranks,
                                  .outcome = outcome};
    struct checkpointer checkpointer = {.execution = &execution};
    execution.checkpointer = &checkpointer;
    pthread_mutex_init(&execution.lock, NULL);
    pthread_mutex_init(&execution.totals_lock, NULL);
    for (int i = 0; i < plan->pass_count; i++)
        outcome->chunks_total += plan->passes[i].chunks;
    if (request->has_ranks && ranks_own() != LEADER)
        follow(&execution);
    else
        lead(&execution);
    clean_up(&execution);
    // Two reads of a changing file differ too, and that is no fault of a GPU.
    struct error changed = {0};
    if (outcome->error.status == STATUS_MISMATCH && check_inputs(plan->job, &changed) != STATUS_OK)
        outcome->error = changed;
    return outcome->error.status;
}

void run_conclude(const struct outcome *outcome) {
    const char *path = outcome->last_checkpoint;
    if (!path)
        return;
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s", (int)(path_name(path) - path), path);
    unlink(path);
    rmdir(folder);
}
