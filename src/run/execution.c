#include "run/execution.h"

#include "base/system.h"

// Measured on an H100's host with 16 readers: 33 GB/s in pieces of 1 MiB, 28 GB/s in 4 MiB.
#define PIECE_BYTES (1 << 20)

static atomic_bool interrupted;

void run_interrupt(void) {
    atomic_store(&interrupted, true);
}

bool run_is_interrupted(void) {
    return atomic_load(&interrupted);
}

enum status run_check_interrupt(struct error *error) {
    if (!run_is_interrupted())
        return STATUS_OK;
    return fail(error, STATUS_INTERRUPTED, "interrupted by a signal; no output was changed");
}

void execution_report(struct execution *execution, const struct error *error) {
    if (error->status == STATUS_OK)
        return;
    pthread_mutex_lock(&execution->lock);
    enum status held = execution->outcome->error.status;
    if (held == STATUS_OK || (error->status == STATUS_MISMATCH && held != STATUS_MISMATCH))
        execution->outcome->error = *error;
    atomic_store(&execution->cancelled, true);
    pthread_mutex_unlock(&execution->lock);
}

bool execution_is_cancelled(struct execution *execution) {
    if (run_is_interrupted()) {
        struct error error = {0};
        run_check_interrupt(&error);
        execution_report(execution, &error);
    }
    return atomic_load(&execution->cancelled);
}

void execution_time(struct execution *execution, enum stage stage, double start) {
    double seconds = clock_seconds() - start;
    pthread_mutex_lock(&execution->lock);
    execution->outcome->stage_seconds[stage] += seconds;
    pthread_mutex_unlock(&execution->lock);
}

uint64_t *execution_total(const struct execution *execution, int state) {
    return state_in(execution->pass, execution->totals, state);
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

enum status read_input_piece(const struct pass *pass, const struct span spans[], int piece,
                             char *memory, struct error *error) {
    const struct buffer *buffer = pass->buffers;
    for (; piece >= pieces_of(buffer, spans); buffer++)
        piece -= pieces_of(buffer, spans);
    struct span span = spans[buffer->window];
    struct cuts cuts = cuts_of(buffer, span);
    int64_t first = max_int64(span.first, cuts.origin + piece * cuts.step);
    int64_t end = min_int64(span.first + span.count, cuts.origin + (piece + 1) * cuts.step);
    size_t skipped = (size_t)(first - span.first) * dtypes[buffer->node->dtype].size;
    return source_read(buffer->node->source, first, end - first, memory + buffer->offset + skipped,
                       error);
}
