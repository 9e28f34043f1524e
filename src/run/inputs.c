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

enum status inputs_load_stored(const struct run_context *run, struct error *error) {
    const struct array_table *table = &run->plan->arrays;
    for (int id = 0; id < table->count; id++) {
        const struct node *node = table->entries[id].node;
        if (!array_table_stores(table, node))
            continue;
        if (node->kind == NODE_VALUES)
            array_store_write(run->arrays, node, (struct span){0, shape_elements(&node->shape)},
                              node->values);
        if (node->kind == NODE_SOURCE)
            TRY(read_file(run, node, error));
    }
    return STATUS_OK;
}

enum status inputs_check_unchanged(const struct job *job, struct error *error) {
    for (size_t i = 0; i < job->input_count; i++)
        TRY(source_check_unchanged(job->inputs[i].source, error));
    return STATUS_OK;
}
