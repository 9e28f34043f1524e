#include "run/load_arrays.h"

#include "base/system.h"

// A huge page, so that no two threads wait for the same fault.
#define PIECE_BYTES (INT64_C(2) << 20)

struct reading {
    struct execution *execution;
    const struct node *node;
    int64_t step; // elements of a piece
};

static void read_piece(void *context, int piece) {
    const struct reading *reading = context;
    struct execution *execution = reading->execution;
    const struct node *node = reading->node;
    int64_t first = piece * reading->step;
    int64_t count = min_int64(reading->step, shape_elements(&node->shape) - first);
    char *target = execution->wholes[node->id] + (size_t)first * dtypes[node->dtype].size;
    struct error error = {0};
    double start = system_seconds();
    if (!execution_is_cancelled(execution))
        source_read(node->source, first, count, target, &error);
    execution_report(execution, &error);
    execution_time(execution, STAGE_READ, start);
}

// A packed or parsed file is one piece, so that its first error is the one reported.
enum status read_whole(struct execution *execution, const struct node *node, struct error *error) {
    int64_t elements = shape_elements(&node->shape);
    if (!execution->pool || !node->source->contiguous || node_bytes(node) <= PIECE_BYTES) {
        double start = system_seconds();
        TRY(source_read(node->source, 0, elements, execution->wholes[node->id], error));
        execution_time(execution, STAGE_READ, start);
        return STATUS_OK;
    }
    struct reading reading = {execution, node, PIECE_BYTES / (int64_t)dtypes[node->dtype].size};
    struct task task = {.run = read_piece, .context = &reading};
    pool_submit(execution->pool, &task, (int)divide_up(elements, reading.step));
    pool_wait(execution->pool, &task);
    return atomic_load(&execution->cancelled) ? execution->outcome->error.status : STATUS_OK;
}
