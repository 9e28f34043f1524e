#include "run/inputs.h"

#include "base/system.h"

// A piece is a huge page, so that no two threads wait for the same page fault.
#define PIECE_BYTES (INT64_C(2) << 20)

struct reading {
    const struct run_context *run;
    const struct node *node;
    int64_t piece_elements;
};

static void read_piece(void *context, int piece) {
    const struct reading *reading = context;
    const struct run_context *run = reading->run;
    const struct node *node = reading->node;
    int64_t first = piece * reading->piece_elements;
    int64_t count = min_int64(reading->piece_elements, shape_elements(&node->shape) - first);
    struct error error = {0};
    double start = system_seconds();
    if (!failure_poll(run->failure))
        source_read(node->source, first, count, array_store_at(run->arrays, node, first), &error);
    failure_report(run->failure, &error);
    statistics_add_time(run->statistics, STAGE_READ, start);
}

// A compressed or text file is read in one piece, so that its first error is the one reported.
static enum status read_file(const struct run_context *run, const struct node *node,
                             struct error *error) {
    int64_t elements = shape_elements(&node->shape);
    if (!run->pool || !node->source->contiguous || node_bytes(node) <= PIECE_BYTES) {
        double start = system_seconds();
        TRY(source_read(node->source, 0, elements, array_store_at(run->arrays, node, 0), error));
        statistics_add_time(run->statistics, STAGE_READ, start);
        return STATUS_OK;
    }
    struct reading reading = {run, node, PIECE_BYTES / (int64_t)dtypes[node->dtype].size};
    struct task task = {.run = read_piece, .context = &reading};
    pool_submit(run->pool, &task, (int)divide_up(elements, reading.piece_elements));
    pool_wait(run->pool, &task);
    return failure_status(run->failure);
}

// Loads an array if it is allocated, still empty, and not one that a pass fills.
static enum status load(const struct run_context *run, int id, struct error *error) {
    const struct planned_array *array = &run->plan->arrays.entries[id];
    const struct node *node = array->node;
    if (array->writing_pass != NONE || !array_store_at(run->arrays, node, 0) ||
        run->arrays->loaded[id])
        return STATUS_OK;
    run->arrays->loaded[id] = true;
    if (node->kind == NODE_SOURCE)
        return read_file(run, node, error);
    return array_store_write(run->arrays, node, (struct span){0, shape_elements(&node->shape)},
                             node->values, error);
}

enum status inputs_load_small(const struct run_context *run, struct error *error) {
    for (int id = 0; id < run->plan->arrays.count; id++)
        TRY(load(run, id, error));
    return STATUS_OK;
}

enum status inputs_load_large(const struct run_context *run, struct error *error) {
    for (int i = 0; i < run->plan->arrays.large_count; i++)
        TRY(load(run, run->plan->arrays.large[i], error));
    return STATUS_OK;
}

enum status inputs_check_unchanged(const struct job *job, struct error *error) {
    for (size_t i = 0; i < job->input_count; i++)
        TRY(source_check_unchanged(job->inputs[i].source, error));
    return STATUS_OK;
}
