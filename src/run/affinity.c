#include "run/affinity.h"

// With more chunks than this, neighbours share a preferred_gpu. That bounds the work here and in
// the queue, and the gaps in the rows that are done.
#define MOST_RANGES 4096

struct gpu_list {
    int ordinals[MAX_GPUS], count;
};

static struct gpu_list list_gpus(const struct queue_worker workers[], int worker_count) {
    struct gpu_list gpus = {0};
    bool listed[MAX_GPUS] = {false};
    for (int i = 0; i < worker_count; i++) {
        int preferred_gpu = workers[i].preferred_gpu;
        if (preferred_gpu != ANY_GPU && !listed[preferred_gpu]) {
            listed[preferred_gpu] = true;
            gpus.ordinals[gpus.count++] = preferred_gpu;
        }
    }
    return gpus;
}

static int64_t held_bytes(const struct execution *execution, int preferred_gpu,
                          const struct span spans[]) {
    const struct pass *pass = execution->pass;
    int64_t bytes = 0;
    for (int i = 0; i < pass->buffer_count; i++) {
        const struct buffer *buffer = &pass->buffers[i];
        if (buffer->role == BUFFER_INPUT)
            bytes += device_plan_count_held(execution->kernels, preferred_gpu, pass, buffer->node,
                                            spans[buffer->window]) *
                     (int64_t)dtypes[buffer->node->dtype].size;
    }
    return bytes;
}

// The GPU that holds most of a chunk's inputs, or ANY_GPU. A tie goes to `favoured`.
static int find_preferred_gpu(const struct execution *execution, const struct gpu_list *gpus,
                              const struct span spans[], int favoured) {
    int best = ANY_GPU;
    int64_t most = 0;
    for (int i = 0; i < gpus->count; i++) {
        int64_t bytes = held_bytes(execution, gpus->ordinals[i], spans);
        if (bytes > most || (bytes > 0 && bytes == most && gpus->ordinals[i] == favoured)) {
            best = gpus->ordinals[i];
            most = bytes;
        }
    }
    return best;
}

// Returns the number of ranges.
static int follow_held_data(const struct execution *execution, const struct gpu_list *gpus,
                            int64_t chunks, struct span spans[], struct chunk_range ranges[]) {
    const struct pass *pass = execution->pass;
    int64_t step = divide_up(chunks, MOST_RANGES);
    int count = 0, last_gpu = ANY_GPU;
    for (int64_t first = 0; first < chunks; first += step) {
        int64_t end = min_int64(first + step, chunks), middle = first + (end - first) / 2;
        pass_spans(pass, row_set_chunk(&execution->epoch_rows, pass->chunk_rows, middle), spans);
        int preferred_gpu = find_preferred_gpu(execution, gpus, spans, last_gpu);
        if (count > 0 && preferred_gpu == last_gpu)
            ranges[count - 1].end = end;
        else
            ranges[count++] = (struct chunk_range){first, end, preferred_gpu};
        last_gpu = preferred_gpu;
    }
    return count;
}

// Later passes cut other chunks, which lie on one GPU only if each holds long runs of rows. But a
// packed or parsed file is cheapest to read from front to back.
static bool should_hold_long_runs(const struct execution *execution) {
    const struct pass *pass = execution->pass;
    bool holds = false;
    for (int i = 0; i < pass->buffer_count; i++) {
        if (pass->buffers[i].role != BUFFER_INPUT)
            continue;
        if (!pass->buffers[i].node->source->contiguous)
            return false;
        holds |= buffer_is_worth_holding(execution->plan, pass, i);
    }
    return holds;
}

static int share_evenly(const struct gpu_list *gpus, int64_t chunks, struct chunk_range ranges[]) {
    for (int i = 0; i < gpus->count; i++)
        ranges[i] = (struct chunk_range){chunks * i / gpus->count, chunks * (i + 1) / gpus->count,
                                         gpus->ordinals[i]};
    return gpus->count;
}

struct chunk_range *affinity_ranges(const struct execution *execution,
                                    const struct queue_worker workers[], int worker_count,
                                    int64_t chunks, struct arena *arena, int *range_count) {
    struct gpu_list gpus = list_gpus(workers, worker_count);
    size_t most = gpus.count > 1 ? (size_t)min_int64(chunks, MOST_RANGES) : 1;
    struct chunk_range *ranges = arena_allocate(arena, most, sizeof *ranges);
    struct span *spans =
        arena_allocate(arena, (size_t)execution->pass->window_count, sizeof *spans);
    if (!ranges || !spans)
        return NULL;
    ranges[0] = (struct chunk_range){0, chunks, ANY_GPU};
    *range_count = 1;
    if (gpus.count <= 1)
        return ranges;
    *range_count = follow_held_data(execution, &gpus, chunks, spans, ranges);
    if (*range_count == 1 && ranges[0].preferred_gpu == ANY_GPU && should_hold_long_runs(execution))
        *range_count = share_evenly(&gpus, chunks, ranges);
    return ranges;
}
