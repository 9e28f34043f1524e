#include "run/chunk.h"

#include "base/system.h"
#include "device/trace.h"
#include "store/arrays/lookup.h"

// Measured on an H100's host with 16 readers: 33 GB/s in pieces of 1 MiB, 28 GB/s in 4 MiB.
#define PIECE_BYTES (1 << 20)

static bool is_gathered(const struct buffer *buffer) {
    return buffer->from_store || buffer->origin != buffer->node;
}

// A buffer's span is cut at `origin` and every `step` elements after it.
struct cuts {
    int64_t origin, step;
};

// If the source has a granule, the cuts lie at its multiples, so that no two pieces unpack the same
// data.
static struct cuts cuts_of(const struct buffer *buffer, struct span span) {
    int64_t step = PIECE_BYTES / (int64_t)dtypes[buffer->node->dtype].size;
    int64_t granule = is_gathered(buffer) ? 0 : buffer->node->source->granule;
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

int chunk_count_pieces(const struct chunk_layout *layout, const struct span spans[]) {
    int pieces = 0;
    for (int i = 0; i < layout->program->buffer_count; i++)
        pieces += pieces_of(&layout->program->buffers[i], spans);
    return pieces;
}

struct input_piece chunk_piece(const struct chunk_layout *layout, const struct span spans[],
                               int piece) {
    const struct buffer *buffers = layout->program->buffers;
    int index = 0;
    for (; piece >= pieces_of(&buffers[index], spans); index++)
        piece -= pieces_of(&buffers[index], spans);
    const struct buffer *buffer = &buffers[index];
    struct span span = spans[buffer->window];
    struct cuts cuts = cuts_of(buffer, span);
    int64_t first = max_int64(span.first, cuts.origin + piece * cuts.step);
    int64_t end = min_int64(span.first + span.count, cuts.origin + (piece + 1) * cuts.step);
    size_t skipped = (size_t)(first - span.first) * dtypes[buffer->node->dtype].size;
    if (is_gathered(buffer) && !buffer->indices)
        return (struct input_piece){.buffer = buffer,
                                    .elements = span,
                                    .offset = layout->offsets[index],
                                    .part = {.index = piece, .count = pieces_of(buffer, spans)}};
    return (struct input_piece){.buffer = buffer,
                                .elements = {first, end - first},
                                .offset = layout->offsets[index] + skipped};
}

enum status chunk_read_piece(const struct array_store *arrays, struct input_piece piece,
                             char *memory, struct error *error) {
    const struct buffer *buffer = piece.buffer;
    if (!is_gathered(buffer))
        return source_read(buffer->node->source, piece.elements.first, piece.elements.count,
                           memory + piece.offset, error);
    struct storage storage = buffer->from_store ? array_store_find(arrays, buffer->origin)
                                                : gather_storage_of_source(buffer->origin);
    if (buffer->indices) {
        struct storage indices = array_store_find(arrays, buffer->indices);
        return lookup_read(&storage, &indices, buffer->node, piece.elements, memory + piece.offset,
                           error);
    }
    return gather_read(&storage, buffer->node, piece.elements, piece.part, memory + piece.offset,
                       error);
}

void chunk_store_results(const struct run_context *run, const struct chunk_layout *layout,
                         const struct span spans[], const char *memory) {
    const struct pass_program *program = layout->program;
    struct error error = {0};
    double start = system_seconds();
    trace_begin(statistics_stage_name(STAGE_WRITE));
    for (int i = 0; i < program->sink_count && error.status == STATUS_OK; i++) {
        const struct sink *sink = &program->sinks[i];
        if (sink->buffer == NONE)
            continue;
        struct span span = spans[program->buffers[sink->buffer].window];
        const char *elements = memory + layout->offsets[sink->buffer];
        if (sink->kind == SINK_OUTPUT)
            output_write(&run->outputs->arrays[sink->output], span.first, span.count, elements,
                         &error);
        else
            array_store_write(run->arrays, sink->node, span, elements, &error);
    }
    trace_end();
    failure_report(run->failure, &error);
    statistics_add_time(run->statistics, STAGE_WRITE, start);
}
