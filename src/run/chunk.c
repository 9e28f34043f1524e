#include "run/chunk.h"

#include "base/system.h"
#include "device/trace.h"

// Measured on an H100's host with 16 readers: 33 GB/s in pieces of 1 MiB, 28 GB/s in 4 MiB.
#define PIECE_BYTES (1 << 20)
// Of a state: enough to be worth waking a thread for.
#define MERGED_PIECE_BYTES (256 << 10)

struct span chunk_claim(struct execution *execution, int worker, bool *retired) {
    pthread_mutex_lock(&execution->lock);
    if (system_seconds() >= execution->epoch_deadline)
        execution->queue.closed = true;
    int64_t chunk = queue_claim(&execution->queue, worker);
    *retired = execution->queue.workers[worker].retired;
    pthread_mutex_unlock(&execution->lock);
    if (chunk == NO_CHUNK)
        return (struct span){0, 0};
    return row_set_chunk(&execution->epoch_rows, execution->pass->chunk_rows, chunk);
}

// How a buffer's span is cut: at `origin` and every `step` elements after it.
struct cuts {
    int64_t origin, step;
};

// With a granule the cuts lie at its multiples, so that no two pieces unpack the same data.
static struct cuts cuts_of(const struct buffer *buffer, struct span span) {
    int64_t step = PIECE_BYTES / (int64_t)dtypes[buffer->node->dtype].size;
    int64_t granule = buffer->node->source->granule;
    if (granule == 0)
        return (struct cuts){span.first, step};
    step = max_int64(step / granule, 1) * granule;
    return (struct cuts){span.first - span.first % step, step};
}

static int pieces_of(const struct buffer *buffer, const struct span spans[]) {
    if (buffer->role != BUFFER_INPUT || spans[buffer->window].count == 0)
        return 0;
    struct span span = spans[buffer->window];
    struct cuts cuts = cuts_of(buffer, span);
    return (int)divide_up(span.first + span.count - cuts.origin, cuts.step);
}

int count_input_pieces(const struct pass *pass, const struct span spans[]) {
    int pieces = 0;
    for (int i = 0; i < pass->buffer_count; i++)
        pieces += pieces_of(&pass->buffers[i], spans);
    return pieces;
}

struct input_piece input_piece(const struct pass *pass, const struct span spans[], int piece) {
    const struct buffer *buffer = pass->buffers;
    for (; piece >= pieces_of(buffer, spans); buffer++)
        piece -= pieces_of(buffer, spans);
    struct span span = spans[buffer->window];
    struct cuts cuts = cuts_of(buffer, span);
    int64_t first = max_int64(span.first, cuts.origin + piece * cuts.step);
    int64_t end = min_int64(span.first + span.count, cuts.origin + (piece + 1) * cuts.step);
    size_t skipped = (size_t)(first - span.first) * dtypes[buffer->node->dtype].size;
    return (struct input_piece){buffer->node, {first, end - first}, buffer->offset + skipped};
}

enum status read_input_piece(struct input_piece piece, char *memory, struct error *error) {
    return source_read(piece.node->source, piece.elements.first, piece.elements.count,
                       memory + piece.offset, error);
}

struct merging {
    const struct accumulator *accumulator;
    uint64_t *total;
    const uint64_t *states;
    int64_t cells; // of a piece
};

static void merge_piece(void *context, int piece) {
    const struct merging *merging = context;
    struct accumulator part = *merging->accumulator;
    int64_t first = piece * merging->cells, words = accumulator_layout(&part).words;
    part.cells = min_int64(merging->cells, part.cells - first);
    accumulator_merge(&part, merging->total + first * words, merging->states + first * words);
}

// Where the GPUs hold the data, merging a large state is all that the host does for a chunk. A
// pool that is reading would make the merge wait, though.
static void merge_state(struct execution *execution, int index, const char *memory) {
    const struct state *state = &execution->pass->states[index];
    int64_t cells = state->accumulator.cells;
    int64_t pieces = (int64_t)accumulator_bytes(&state->accumulator) / MERGED_PIECE_BYTES;
    if (pieces > 1)
        pieces = execution->pool ? min_int64(pieces, pool_idle_threads(execution->pool)) : 1;
    pieces = max_int64(pieces, 1);
    struct merging merging = {&state->accumulator, execution_total(execution, index),
                              (const void *)(memory + state->offset), divide_up(cells, pieces)};
    struct task task = {.run = merge_piece, .context = &merging};
    struct pool *pool = pieces > 1 ? execution->pool : NULL;
    pool_submit(pool, &task, (int)divide_up(cells, max_int64(merging.cells, 1)));
    pool_wait(pool, &task);
}

enum status chunk_commit(struct execution *execution, int worker, int entry, struct span rows,
                         const char *memory, struct error *error) {
    const struct pass *pass = execution->pass;
    pthread_mutex_lock(&execution->lock);
    bool added = row_set_add(&execution->epoch_done, rows);
    if (added) {
        queue_finish(&execution->queue, worker);
        execution->outcome->entries[entry].chunks++;
    }
    pthread_mutex_unlock(&execution->lock);
    if (!added)
        return fail_memory(error);
    atomic_fetch_add(&execution->outcome->progress.rows, rows.count);
    pthread_mutex_lock(&execution->totals_lock);
    for (int i = 0; i < pass->state_count; i++)
        merge_state(execution, i, memory);
    pthread_mutex_unlock(&execution->totals_lock);
    return STATUS_OK;
}

void chunk_store(struct execution *execution, const struct span spans[], const char *memory) {
    const struct pass *pass = execution->pass;
    struct error error = {0};
    double start = system_seconds();
    trace_begin(stage_name(STAGE_WRITE));
    for (int i = 0; i < pass->sink_count && error.status == STATUS_OK; i++) {
        const struct sink *sink = &pass->sinks[i];
        if (sink->buffer == NONE)
            continue;
        const struct buffer *buffer = &pass->buffers[sink->buffer];
        struct span span = spans[buffer->window];
        const char *elements = memory + buffer->offset;
        if (sink->kind == SINK_OUTPUT)
            output_write(&execution->outputs.arrays[sink->output], span.first, span.count, elements,
                         &error);
        else
            memcpy(execution->wholes[sink->node->id] +
                       (size_t)span.first * dtypes[sink->node->dtype].size,
                   elements, buffer_bytes(buffer, spans));
    }
    trace_end();
    execution_report(execution, &error);
    execution_time(execution, STAGE_WRITE, start);
}
