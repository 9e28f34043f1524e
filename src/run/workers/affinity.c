#include "run/workers/affinity.h"

#include "run/compilation.h"

// With more chunks than this, neighbours share a preferred GPU. That bounds the work here and in
// the queue, and the gaps in the rows that are done.
#define MOST_RANGES 4096

struct gpu_list {
    int ordinals[MAX_GPUS], count;
};

// Lists each of the workers' GPUs once.
static struct gpu_list list_gpus(const struct queue_worker workers[], int worker_count) {
    struct gpu_list gpus = {0};
    bool listed[MAX_GPUS] = {false};
    for (int i = 0; i < worker_count; i++) {
        int gpu = workers[i].preferred_gpu;
        if (gpu != ANY_GPU && !listed[gpu]) {
            listed[gpu] = true;
            gpus.ordinals[gpus.count++] = gpu;
        }
    }
    return gpus;
}

// Returns how many bytes of a chunk's inputs a GPU holds already.
static int64_t held_bytes(const struct current_pass *current, int gpu, const struct span spans[]) {
    const struct pass_program *program = &current->pass->program;
    int64_t bytes = 0;
    for (int i = 0; i < program->buffer_count; i++) {
        const struct buffer *buffer = &program->buffers[i];
        if (buffer->role == BUFFER_INPUT)
            bytes += device_plan_count_held(current->run->compilation->device_plan, gpu, program,
                                            buffer->node, spans[buffer->window]) *
                     (int64_t)dtypes[buffer->node->dtype].size;
    }
    return bytes;
}

// Returns the GPU that holds most of a chunk's inputs, or ANY_GPU. A tie goes to `favoured`.
static int find_preferred_gpu(const struct current_pass *current, const struct gpu_list *gpus,
                              const struct span spans[], int favoured) {
    int best = ANY_GPU;
    int64_t most = 0;
    for (int i = 0; i < gpus->count; i++) {
        int64_t bytes = held_bytes(current, gpus->ordinals[i], spans);
        if (bytes > most || (bytes > 0 && bytes == most && gpus->ordinals[i] == favoured)) {
            best = gpus->ordinals[i];
            most = bytes;
        }
    }
    return best;
}

// Gives each chunk to the GPU that holds its data, and returns the number of ranges.
static int follow_held_data(const struct epoch *epoch, const struct gpu_list *gpus, int64_t chunks,
                            struct span spans[], struct chunk_range ranges[]) {
    const struct pass *pass = epoch->current->pass;
    int64_t step = divide_up(chunks, MOST_RANGES);
    int count = 0, last_gpu = ANY_GPU;
    for (int64_t first = 0; first < chunks; first += step) {
        int64_t end = min_int64(first + step, chunks), middle = first + (end - first) / 2;
        program_spans(&pass->program, row_set_chunk(&epoch->rows, pass->layout.chunk_rows, middle),
                      spans);
        int gpu = find_preferred_gpu(epoch->current, gpus, spans, last_gpu);
        if (count > 0 && gpu == last_gpu)
            ranges[count - 1].end = end;
        else
            ranges[count++] = (struct chunk_range){first, end, gpu};
        last_gpu = gpu;
    }
    return count;
}

// Later passes cut other chunks, and those lie on one GPU only if each GPU holds long runs of rows.
// But a compressed or text file is cheapest to read from front to back.
static bool should_hold_long_runs(const struct current_pass *current) {
    const struct pass_program *program = &current->pass->program;
    bool holds = false;
    for (int i = 0; i < program->buffer_count; i++) {
        if (program->buffers[i].role != BUFFER_INPUT)
            continue;
        if (!program->buffers[i].from_store && !program->buffers[i].origin->source->contiguous)
            return false;
        holds |= plan_holds_buffer(current->run->plan, program, i);
    }
    return holds;
}

static int share_evenly(const struct gpu_list *gpus, int64_t chunks, struct chunk_range ranges[]) {
    for (int i = 0; i < gpus->count; i++)
        ranges[i] = (struct chunk_range){chunks * i / gpus->count, chunks * (i + 1) / gpus->count,
                                         gpus->ordinals[i]};
    return gpus->count;
}

struct chunk_range *affinity_ranges(const struct epoch *epoch, const struct queue_worker workers[],
                                    int worker_count, struct arena *arena, int *range_count) {
    const struct pass *pass = epoch->current->pass;
    int64_t chunks = row_set_chunks(&epoch->rows, pass->layout.chunk_rows);
    struct gpu_list gpus = list_gpus(workers, worker_count);
    size_t most = gpus.count > 1 ? (size_t)min_int64(chunks, MOST_RANGES) : 1;
    struct chunk_range *ranges = arena_allocate(arena, most, sizeof *ranges);
    struct span *spans = arena_allocate(arena, (size_t)pass->program.window_count, sizeof *spans);
    if (!ranges || !spans)
        return NULL;
    ranges[0] = (struct chunk_range){0, chunks, ANY_GPU};
    *range_count = 1;
    if (gpus.count <= 1)
        return ranges;
    *range_count = follow_held_data(epoch, &gpus, chunks, spans, ranges);
    if (*range_count == 1 && ranges[0].preferred_gpu == ANY_GPU &&
        should_hold_long_runs(epoch->current))
        *range_count = share_evenly(&gpus, chunks, ranges);
    return ranges;
}
