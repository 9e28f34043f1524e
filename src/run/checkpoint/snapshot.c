#include "run/checkpoint/snapshot.h"

#include "run/checkpoint/fingerprints.h"

void snapshot_serialize_conditions(const struct run_context *run, struct serializer *serializer,
                                   double *checked_share) {
    serialize_match(serializer, fingerprint_job(run->plan->job),
                    "the job, an input, a kernel or the program has changed since");
    serialize_bytes(serializer, checked_share, sizeof *checked_share);
    if (serializer->reading && fingerprint_assured_share(run->validation, true) > *checked_share)
        fail(&serializer->error, STATUS_FAILED,
             "less of its work was validated than is asked for now");
}

static void serialize_counts(const struct run_context *run, struct serializer *serializer) {
    struct statistics *statistics = run->statistics;
    struct work_totals all = statistics_sum(statistics, run->machine);
    serialize_bytes(serializer, &all.chunks, sizeof all.chunks);
    serialize_bytes(serializer, &all.checked, sizeof all.checked);
    serialize_bytes(serializer, &all.on_gpu, sizeof all.on_gpu);
    if (serializer->reading) {
        statistics->resumed_from_gpu = all.on_gpu;
        statistics->resumed_chunks = all.chunks;
        statistics->resumed_checked = all.checked;
    }
}

void snapshot_serialize_progress(struct current_pass *current, struct serializer *serializer,
                                 struct saved_arrays *saved) {
    const struct run_context *run = current->run;
    int index = current->index, threads = run->machine->threads;
    serialize_match(serializer, fingerprint_plan(run->plan),
                    "these memory budgets call for other passes");
    serialize_counts(run, serializer);
    serialize_bytes(serializer, &index, sizeof index);
    if (serializer->reading && serializer->error.status == STATUS_OK)
        current_pass_enter(current, index, &serializer->error);
    if (serializer->error.status != STATUS_OK)
        return;
    serialize_rows(serializer, &current->done);
    if (current->pass)
        serialize_bytes(serializer, current->totals, current->pass->program.state_bytes);
    saved_arrays_serialize(saved, serializer, current);
    outputs_serialize(run->outputs, serializer, threads);
}

static void serialize_output_result(struct output_result *result, const struct job_output *wanted,
                                    struct serializer *serializer, struct arena *arena) {
    serialize_bytes(serializer, &result->shape, sizeof result->shape);
    serialize_bytes(serializer, &result->digest, sizeof result->digest);
    if (!wanted->print || serializer->error.status != STATUS_OK)
        return;
    size_t bytes = (size_t)shape_elements(&result->shape) * dtypes[wanted->node->dtype].size;
    if (serializer->reading && !(result->values = arena_allocate(arena, bytes, 1)))
        fail_memory(&serializer->error);
    serialize_bytes(serializer, result->values, bytes);
}

void snapshot_serialize_result(const struct run_context *run, struct serializer *serializer,
                               struct result *result) {
    const struct job *job = run->plan->job;
    serialize_counts(run, serializer);
    struct output_result *outputs =
        serializer->reading ? arena_allocate(&result->arena, job->output_count, sizeof *outputs)
                            : result->outputs;
    if (!outputs)
        fail_memory(&serializer->error);
    for (size_t i = 0; outputs && i < job->output_count; i++)
        serialize_output_result(&outputs[i], &job->outputs[i], serializer, &result->arena);
    if (serializer->reading && serializer->error.status == STATUS_OK)
        result->outputs = outputs;
}
