#include "run/run.h"

#include "base/system.h"
#include "base/threads/shutdown.h"
#include "device/trace.h"
#include "machine/ranks.h"
#include "run/checkpoint/commit.h"
#include "run/checkpoint/resume.h"
#include "run/compilation.h"
#include "run/expectations.h"
#include "run/inputs.h"
#include "run/ranks/follower.h"
#include "run/ranks/leader.h"
#include "run/watchdog.h"
#include "run/workers/team.h"

// Less work than this is sooner done again than stored before the outputs are finished.
#define WORTH_STORING_SECONDS 1.0

// A run owns all its parts. It points into itself, so it must not move.
struct run {
    const struct run_request *request;
    struct outcome *outcome;
    struct run_context context;
    struct failure failure;
    struct array_store arrays;
    struct outputs outputs;
    struct compilation compilation;
    struct current_pass current;
    struct checkpointer checkpointer;
    struct shutdown_hook shutdown_hook;
    struct leader *leader; // NULL unless other ranks follow this one
};

// A signal, a lost GPU or a full disk may be gone next time, so they leave the checkpoint. The
// other failures would come again, and after a mismatch nothing can be trusted.
static void judge_checkpoint(struct run *run) {
    enum status status = run->outcome->result.error.status;
    if (status != STATUS_INTERRUPTED && status != STATUS_FAILED)
        checkpointer_void(&run->checkpointer);
}

// The watchdog calls this for a run whose threads will never end.
static void abandon(void *context) {
    struct run *run = context;
    failure_freeze(&run->failure);
    judge_checkpoint(run);
    checkpointer_abandon(&run->checkpointer);
    run->request->abandon(run->request->context, run->outcome);
}

// Settles the result's error for the older hooks, and treats the checkpoint as that error demands.
static enum status freeze(void *context, const struct error *cause, enum status status) {
    (void)cause;
    struct run *run = context;
    failure_freeze(&run->failure);
    if (run->outcome->result.error.status != STATUS_OK)
        judge_checkpoint(run);
    return status;
}

// Starts the run's threads, and fills the small stored arrays that need no pass.
static enum status set_up(struct run *run, struct error *error) {
    const struct run_request *request = run->request;
    const struct machine *machine = request->machine;
    struct watchdog_setup watching = {.machine = machine,
                                      .failure = &run->failure,
                                      .timeout = request->gpu_timeout,
                                      .hears_ranks = run->leader != NULL,
                                      .abandon = abandon,
                                      .context = run};
    if (request->abandon && request->gpu_timeout > 0 &&
        (machine->limits.concurrency.gpus > 0 || run->leader))
        TRY(watchdog_start(&run->context.watchdog, watching, error));
    if (machine->pool_threads > 0)
        TRY(pool_create(&run->context.pool, machine->pool_threads, error));
    TRY(compilation_start(&run->compilation, &run->context, request->keep_kernels, error));
    return inputs_load_small(&run->context, error);
}

// Runs the rows that are left of the current pass, until the next checkpoint is due.
static enum status run_epoch(struct run *run, struct error *error) {
    struct current_pass *current = &run->current;
    struct epoch epoch;
    epoch_start(&epoch, current, checkpointer_deadline(&run->checkpointer));
    int64_t rows = current->pass ? current->pass->program.rows : 0;
    bool has_memory = row_set_complement(&current->done, rows, &epoch.rows);
    if (has_memory && run->leader)
        leader_run_epoch(run->leader, &epoch);
    else if (has_memory)
        team_run(&epoch);
    has_memory = has_memory && row_set_include(&current->done, &epoch.done);
    epoch_free(&epoch);
    return has_memory ? failure_status(&run->failure) : fail_memory(error);
}

static enum status run_pass(struct run *run, struct error *error) {
    struct current_pass *current = &run->current;
    while (!failure_poll(&run->failure)) {
        if (row_set_size(&current->done) >= current->pass->program.rows)
            return current_pass_finish(current, error);
        if (system_seconds() >= checkpointer_deadline(&run->checkpointer))
            TRY(checkpointer_store(&run->checkpointer, error));
        TRY(run_epoch(run, error));
    }
    return failure_status(&run->failure);
}

// A resumed run may cut the rows that are left into other chunks than the earlier run did.
static enum status count_resumed_work(struct run *run, struct error *error) {
    const struct current_pass *current = &run->current;
    const struct plan *plan = run->request->plan;
    struct statistics *statistics = &run->outcome->statistics;
    struct row_set left = {0};
    bool has_memory =
        !current->pass || row_set_complement(&current->done, current->pass->program.rows, &left);
    statistics->chunks_total = statistics->resumed_chunks;
    for (int i = current->index; i < plan->pass_count; i++) {
        const struct chunk_layout *layout = &plan->passes[i].layout;
        statistics->chunks_total +=
            i == current->index ? row_set_chunks(&left, layout->chunk_rows) : layout->chunks;
    }
    row_set_free(&left);
    atomic_store(&run->outcome->progress.resumed_rows, row_set_size(&current->done));
    atomic_store(&run->outcome->progress.rows, row_set_size(&current->done));
    return has_memory ? STATUS_OK : fail_memory(error);
}

static enum status run_passes(struct run *run, struct error *error) {
    struct statistics *statistics = &run->outcome->statistics;
    TRY(count_resumed_work(run, error));
    while (run->current.pass) {
        TRY(inputs_load_large(&run->context, error));
        TRY(run_pass(run, error));
        TRY(current_pass_enter(&run->current, run->current.index + 1, error));
        // The last checkpoint may rely on scratch files that are now released.
        if (run->arrays.released_count > 0 && run->checkpointer.has_checkpoint)
            TRY(checkpointer_store(&run->checkpointer, error));
        array_store_remove_released(&run->arrays);
    }
    TRY(inputs_load_large(&run->context, error));
    // Freeing what the GPUs hold may hang, and that must come before anything is published.
    compilation_wait(&run->compilation);
    compilation_free(&run->compilation, &run->outcome->result.kernel_report);
    if (run->leader) {
        // Each rank cuts its rows into chunks in its own way.
        statistics->chunks_total = statistics_sum(statistics, run->request->machine).chunks;
        // An epoch without rows hears whether all ranks are still well.
        TRY(run_epoch(run, error));
    }
    failure_poll(&run->failure);
    return failure_status(&run->failure);
}

static enum status write_piece(void *output, struct span span, const char *elements,
                               struct error *error) {
    return output_write(output, span.first, span.count, elements, error);
}

// Writes the outputs that were not streamed, and notes all digests and printed values.
static enum status collect_outputs(struct run *run, struct error *error) {
    const struct job *job = run->request->plan->job;
    struct result *result = &run->outcome->result;
    struct output_result *collected =
        arena_allocate(&result->arena, job->output_count, sizeof *collected);
    if (!collected)
        return fail_memory(error);
    double start = system_seconds();
    for (size_t i = 0; i < job->output_count; i++) {
        const struct node *node = node_without_reshapes(job->outputs[i].node);
        if (array_table_stores(run->arrays.table, node))
            TRY(array_store_read(&run->arrays, node, (struct span){0, shape_elements(&node->shape)},
                                 write_piece, &run->outputs.arrays[i], error));
    }
    TRY(outputs_finish(&run->outputs, run->request->machine->threads, error));
    for (size_t i = 0; i < job->output_count; i++) {
        const struct output *output = &run->outputs.arrays[i];
        collected[i] = (struct output_result){
            .shape = output->shape,
            .digest = digest_text(&output->digest, output->wanted->node->dtype, &output->shape),
            .values = output->values};
    }
    statistics_add_time(&run->outcome->statistics, STAGE_WRITE, start);
    result->outputs = collected;
    return STATUS_OK;
}

// After the last pass, this completes the outputs, judges the expectations and publishes.
static enum status finish(struct run *run, struct error *error) {
    struct checkpointer *checkpointer = &run->checkpointer;
    const struct job *job = run->request->plan->job;
    if (inputs_check_unchanged(job, error) != STATUS_OK) {
        checkpointer_void(checkpointer);
        return error->status;
    }
    double now = system_seconds();
    if (now >= checkpointer_deadline(checkpointer) ||
        (outputs_finish_slowly(&run->outputs) &&
         now >= checkpointer->stored_at + WORTH_STORING_SECONDS))
        TRY(checkpointer_store(checkpointer, error));
    TRY(collect_outputs(run, error));
    TRY(expectations_check(job, &run->arrays, error));
    double start = system_seconds();
    trace_begin(statistics_stage_name(STAGE_PUBLISH));
    commit_outputs(checkpointer, error);
    trace_end();
    statistics_add_time(&run->outcome->statistics, STAGE_PUBLISH, start);
    return error->status;
}

// A failure is in `error`, or was reported to the run's failure by the thread that met it.
static enum status execute(struct run *run, struct error *error) {
    struct outcome *outcome = run->outcome;
    TRY(array_store_open(&run->arrays, &run->request->plan->arrays, error));
    TRY(set_up(run, error));
    TRY(resume_or_begin(&run->checkpointer, error));
    if (outcome->result.outputs) {
        outcome->statistics.chunks_total = outcome->statistics.resumed_chunks;
        return STATUS_OK;
    }
    if (run_passes(run, error) == STATUS_OK)
        return finish(run, error);
    if (error->status == STATUS_OK && !atomic_load(&run->failure.spoiled))
        checkpointer_store(&run->checkpointer, error);
    return error->status;
}

// This is a run on one machine, or on the rank that leads.
static void lead(struct run *run) {
    struct error error = {0};
    if (run->request->has_ranks)
        run->leader = leader_create(&run->context, &run->outcome->result.arena);
    execute(run, &error);
    failure_report(&run->failure, &error);
    leader_dismiss(run->leader);
}

// This is a run on any other rank. A failure of its set-up goes to the leader with the first epoch.
static void follow(struct run *run) {
    struct error error = {0};
    if (array_store_open(&run->arrays, &run->request->plan->arrays, &error) != STATUS_OK)
        ranks_abort(&error);
    set_up(run, &error);
    failure_report(&run->failure, &error);
    follower_serve(&run->current, &run->outcome->result.arena);
}

static void start(struct run *run, const struct run_request *request, struct outcome *outcome) {
    *run = (struct run){
        .request = request,
        .outcome = outcome,
        .context = {.plan = request->plan,
                    .machine = request->machine,
                    .validation = request->validation,
                    .series_draw = system_random_word(),
                    .failure = &run->failure,
                    .notices = {.lines = &outcome->result.notices, .show = request->notify},
                    .progress = &outcome->progress,
                    .statistics = &outcome->statistics,
                    .arrays = &run->arrays,
                    .outputs = &run->outputs,
                    .compilation = &run->compilation},
        .checkpointer = {.request = request, .current = &run->current, .result = &outcome->result}};
    failure_start(&run->failure, &outcome->result);
    run->shutdown_hook = (struct shutdown_hook){.run = freeze, .context = run};
    shutdown_add_hook(&run->shutdown_hook);
    current_pass_start(&run->current, &run->context);
    for (int i = 0; i < request->plan->pass_count; i++)
        outcome->statistics.chunks_total += request->plan->passes[i].layout.chunks;
}

static void clean_up(struct run *run) {
    compilation_wait(&run->compilation);
    pool_destroy(run->context.pool);
    compilation_free(&run->compilation, &run->outcome->result.kernel_report);
    watchdog_stop(run->context.watchdog);
    judge_checkpoint(run);
    shutdown_remove_hook(&run->shutdown_hook);
    checkpointer_close(&run->checkpointer);
    array_store_close(&run->arrays);
    current_pass_free(&run->current);
    failure_free(&run->failure);
}

enum status run_plan(const struct run_request *request, struct outcome *outcome) {
    struct run run;
    start(&run, request, outcome);
    if (request->has_ranks && ranks_own() != LEADER)
        follow(&run);
    else
        lead(&run);
    clean_up(&run);
    // Two reads of a changing file differ too, and that is no fault of a GPU.
    struct error changed = {0}, *error = &outcome->result.error;
    if (error->status == STATUS_MISMATCH &&
        inputs_check_unchanged(request->plan->job, &changed) != STATUS_OK)
        *error = changed;
    return error->status;
}

void run_allow_shutdown(struct outcome *outcome) {
    if (outcome->result.postpones_shutdown)
        shutdown_allow();
    outcome->result.postpones_shutdown = false;
}

void run_conclude(const struct outcome *outcome) {
    commit_record_remove(outcome->result.commit_record);
}

void outcome_free(struct outcome *outcome) {
    text_free(&outcome->result.notices);
    text_free(&outcome->result.kernel_report);
    arena_free(&outcome->result.arena);
}
