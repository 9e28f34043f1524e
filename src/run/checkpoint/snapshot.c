#include "run/checkpoint/snapshot.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "run/checkpoint/fingerprints.h"

struct saved_whole {
    int64_t offset;
    struct digest digest;
};

enum status saved_wholes_open(struct saved_wholes *saved, const struct plan *plan, const char *path,
                              bool resumes, struct error *error) {
    if (saved->of)
        return STATUS_OK;
    const struct graph *graph = &plan->job->graph;
    saved->path = path;
    saved->descriptor = open(path, O_RDWR | O_CLOEXEC | (resumes ? 0 : O_CREAT | O_TRUNC), 0600);
    if (saved->descriptor < 0)
        return fail_system(error, STATUS_FAILED, "cannot open %s", path);
    saved->of = calloc((size_t)graph->node_count + 1, sizeof *saved->of);
    if (!saved->of) {
        close(saved->descriptor);
        return fail_memory(error);
    }
    int64_t offset = 0;
    for (int id = 0; id < graph->node_count; id++) {
        int64_t bytes = plan->whole[id] ? (int64_t)node_bytes(graph->nodes[id]) : 0;
        saved->of[id].offset = offset;
        digest_start(&saved->of[id].digest, bytes);
        offset += bytes;
    }
    return STATUS_OK;
}

// The bytes of a sink's array that exist. False if memory runs out.
static bool computed_bytes(const struct execution *execution, const struct pass *pass,
                           const struct sink *sink, struct row_set *bytes) {
    if (pass != execution->pass)
        return row_set_add(bytes, (struct span){0, (int64_t)node_bytes(sink->node)});
    if (sink->kind == SINK_REDUCTION || execution->done.count == 0)
        return true;
    struct span *spans = calloc((size_t)pass->window_count, sizeof *spans);
    bool added = spans != NULL;
    for (size_t i = 0; added && i < execution->done.count; i++) {
        pass_spans(pass, execution->done.spans[i], spans);
        added = row_set_add(bytes, sink_bytes(pass, sink, spans));
    }
    free(spans);
    return added;
}

static enum status save_whole(struct saved_wholes *saved, const struct execution *execution,
                              const struct pass *pass, const struct sink *sink,
                              struct error *error) {
    struct saved_whole *whole = &saved->of[sink->node->id];
    struct row_set computed = {0}, unsaved = {0};
    if (!computed_bytes(execution, pass, sink, &computed) ||
        !row_set_subtract(&computed, &whole->digest.added, &unsaved))
        fail_memory(error);
    for (size_t i = 0; i < unsaved.count && error->status == STATUS_OK; i++) {
        struct span span = unsaved.spans[i];
        const char *bytes = execution->wholes[sink->node->id] + span.first;
        if (digest_add(&whole->digest, span.first, bytes, (size_t)span.count, error) == STATUS_OK)
            file_write_at(saved->descriptor, saved->path, bytes, (size_t)span.count,
                          whole->offset + span.first, error);
    }
    row_set_free(&computed);
    row_set_free(&unsaved);
    return error->status;
}

enum status saved_wholes_update(struct saved_wholes *saved, const struct execution *execution,
                                struct error *error) {
    const struct plan *plan = execution->plan;
    for (int i = 0; i < plan->pass_count && i <= execution->pass_index; i++)
        for (int j = 0; j < plan->passes[i].sink_count; j++)
            if (sink_fills_whole(&plan->passes[i].sinks[j]))
                TRY(save_whole(saved, execution, &plan->passes[i], &plan->passes[i].sinks[j],
                               error));
    if (fdatasync(saved->descriptor) != 0)
        return fail_system(error, STATUS_FAILED, "cannot write %s", saved->path);
    return STATUS_OK;
}

void saved_wholes_close(struct saved_wholes *saved, const struct plan *plan) {
    if (!saved->of)
        return;
    for (int id = 0; id < plan->job->graph.node_count; id++)
        digest_free(&saved->of[id].digest);
    free(saved->of);
    close(saved->descriptor);
    *saved = (struct saved_wholes){0};
}

void snapshot_serialize_conditions(const struct execution *execution, struct serializer *serializer,
                                   double *checked_share) {
    serialize_match(serializer, fingerprint_job(execution->plan->job),
                    "the job, an input, a kernel or the program has changed since");
    serialize_bytes(serializer, checked_share, sizeof *checked_share);
    if (serializer->reading && assured_share(execution->validation, true) > *checked_share)
        fail(&serializer->error, STATUS_FAILED,
             "less of its work was validated than is asked for now");
}

static void serialize_counts(struct execution *execution, struct serializer *serializer) {
    struct outcome *outcome = execution->outcome;
    struct work_totals all = outcome_sum(outcome, execution->machine);
    serialize_bytes(serializer, &all.chunks, sizeof all.chunks);
    serialize_bytes(serializer, &all.checked, sizeof all.checked);
    serialize_bytes(serializer, &all.on_gpu, sizeof all.on_gpu);
    if (serializer->reading) {
        outcome->resumed_from_gpu = all.on_gpu;
        outcome->resumed_chunks = all.chunks;
        outcome->resumed_checked = all.checked;
    }
}

void snapshot_serialize_progress(struct execution *execution, struct serializer *serializer,
                                 struct saved_wholes *saved) {
    const struct plan *plan = execution->plan;
    int index = execution->pass_index, threads = execution->machine->threads;
    serialize_match(serializer, fingerprint_plan(plan),
                    "these memory budgets call for other passes");
    serialize_counts(execution, serializer);
    serialize_bytes(serializer, &index, sizeof index);
    if (serializer->reading && serializer->error.status == STATUS_OK)
        execution_enter_pass(execution, index, &serializer->error);
    if (serializer->error.status != STATUS_OK)
        return;
    serialize_rows(serializer, &execution->done);
    if (execution->pass)
        serialize_bytes(serializer, execution->totals, pass_state_bytes(execution->pass));
    for (int id = 0; id < plan->job->graph.node_count; id++)
        if (plan->whole[id])
            digest_serialize(&saved->of[id].digest, serializer,
                             (struct kept_bytes){.path = saved->path,
                                                 .descriptor = saved->descriptor,
                                                 .start = saved->of[id].offset,
                                                 .copy = execution->wholes[id]},
                             threads);
    outputs_serialize(&execution->outputs, serializer, threads);
}

static void serialize_output_result(struct output_outcome *result, const struct job_output *wanted,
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

void snapshot_serialize_result(struct execution *execution, struct serializer *serializer) {
    const struct job *job = execution->plan->job;
    struct outcome *outcome = execution->outcome;
    serialize_counts(execution, serializer);
    struct output_outcome *results =
        serializer->reading ? arena_allocate(&outcome->arena, job->output_count, sizeof *results)
                            : outcome->outputs;
    if (!results)
        fail_memory(&serializer->error);
    for (size_t i = 0; results && i < job->output_count; i++)
        serialize_output_result(&results[i], &job->outputs[i], serializer, &outcome->arena);
    if (serializer->reading && serializer->error.status == STATUS_OK)
        outcome->outputs = results;
}
