#include "run/queue.h"

#include "base/shape.h"

static int64_t size_of(const struct chunk_range *range) {
    return range->end - range->first;
}

static bool is_a_first_chunk(const struct queue *queue, int workers, int64_t chunk) {
    for (int i = 0; i < workers; i++)
        if (queue->workers[i].first_chunk == chunk)
            return true;
    return false;
}

static int64_t likely_chunks(const struct chunk_range *range, int preferred_gpu) {
    return range->preferred_gpu == preferred_gpu || range->preferred_gpu == ANY_GPU ? size_of(range)
                                                                                    : 0;
}

// Draws a worker's first chunk from those that it is likely to run, so that its check covers what
// its GPU holds.
static int64_t draw_chunk(const struct queue *queue, int index, uint64_t random) {
    int preferred_gpu = queue->workers[index].preferred_gpu;
    int64_t likely = 0;
    for (int i = 0; i < queue->range_count; i++)
        likely += likely_chunks(&queue->ranges[i], preferred_gpu);
    int64_t choices = likely > 0 ? likely : queue->chunks;
    int64_t drawn =
        ((int64_t)(random % (uint64_t)choices) + index * (choices / queue->worker_count)) % choices;
    if (likely == 0)
        return drawn;
    const struct chunk_range *range = queue->ranges;
    for (; drawn >= likely_chunks(range, preferred_gpu); range++)
        drawn -= likely_chunks(range, preferred_gpu);
    return range->first + drawn;
}

void queue_start(struct queue *queue, struct queue_worker workers[], int worker_count,
                 struct chunk_range ranges[], int range_count, uint64_t random) {
    *queue = (struct queue){.workers = workers,
                            .worker_count = worker_count,
                            .ranges = ranges,
                            .range_count = range_count,
                            .chunks = ranges[range_count - 1].end};
    for (int i = 0; i < worker_count; i++) {
        int64_t chunk = draw_chunk(queue, i, random);
        while (is_a_first_chunk(queue, i, chunk))
            chunk = (chunk + 1) % queue->chunks;
        workers[i].first_chunk = chunk;
        workers[i].own_are_taken = workers[i].preferred_gpu == ANY_GPU;
    }
}

// Takes the back half of the largest range that prefers a GPU, or with ANY_GPU of any range. Halves
// keep each worker's rows in a few long runs. They keep their preference, so that the workers of
// that GPU can take them back.
static struct chunk_range split_largest(struct queue *queue, int preferred_gpu) {
    struct chunk_range none = {0}, *largest = &none;
    for (int i = 0; i < queue->worker_count + queue->range_count; i++) {
        struct chunk_range *range = i < queue->worker_count
                                        ? &queue->workers[i].range
                                        : &queue->ranges[i - queue->worker_count];
        if ((preferred_gpu == ANY_GPU || range->preferred_gpu == preferred_gpu) &&
            size_of(range) >= size_of(largest))
            largest = range;
    }
    struct chunk_range half = {largest->first + size_of(largest) / 2, largest->end,
                               largest->preferred_gpu};
    largest->end = half.first;
    return half;
}

static struct chunk_range take_preferred(struct queue *queue, int preferred_gpu) {
    for (int i = 0; i < queue->range_count; i++) {
        struct chunk_range range = queue->ranges[i];
        if (range.preferred_gpu == preferred_gpu && size_of(&range) > 0) {
            queue->ranges[i].first = range.end;
            return range;
        }
    }
    return split_largest(queue, preferred_gpu);
}

// Returns the range that the worker's next chunk comes from. It is empty if none is left.
static struct chunk_range *choose_range(struct queue *queue, struct queue_worker *worker) {
    if (size_of(&worker->range) == 0 && !worker->own_are_taken) {
        worker->range = take_preferred(queue, worker->preferred_gpu);
        worker->own_are_taken = size_of(&worker->range) == 0;
    }
    if (size_of(&worker->range) > 0)
        return &worker->range;
    for (; queue->next_for_any < queue->range_count; queue->next_for_any++) {
        struct chunk_range *range = &queue->ranges[queue->next_for_any];
        if (range->preferred_gpu == ANY_GPU && size_of(range) > 0)
            return range;
    }
    worker->range = split_largest(queue, ANY_GPU);
    return &worker->range;
}

static int64_t take_chunk(struct queue *queue, struct queue_worker *worker) {
    for (;;) {
        struct chunk_range *range = choose_range(queue, worker);
        if (size_of(range) == 0)
            return NO_CHUNK;
        int64_t chunk = range->first++;
        if (!is_a_first_chunk(queue, queue->worker_count, chunk))
            return chunk;
    }
}

// A pass ends when its slowest worker does, so none may hold more than it finishes by the time the
// others run dry. Counts of finished chunks stand for speeds, which needs no clock.
static bool should_take_another(const struct queue *queue, const struct queue_worker *worker) {
    int64_t by_all = 0, by_fastest = 0, held = worker->claimed - worker->finished;
    int active = 0;
    for (int i = 0; i < queue->worker_count; i++) {
        if (queue->workers[i].retired)
            continue;
        by_all += queue->workers[i].finished;
        by_fastest = max_int64(by_fastest, queue->workers[i].finished);
        active++;
    }
    if (active == 1)
        return true;
    // The worker's speed is not known well enough yet to take more.
    if (held >= worker->finished)
        return false;
    double fair =
        (double)worker->finished / (double)by_all * (double)(queue->chunks - queue->finished);
    // It also goes on if it would end no later than the fastest worker ends two chunks. So the
    // fastest always goes on.
    return (double)(held + 1) <= fair || (held + 1) * by_fastest <= 2 * worker->finished;
}

int64_t queue_claim(struct queue *queue, int index) {
    struct queue_worker *worker = &queue->workers[index];
    int64_t chunk = NO_CHUNK;
    if (worker->claimed == 0)
        chunk = worker->first_chunk;
    else if (!queue->closed && should_take_another(queue, worker))
        chunk = take_chunk(queue, worker);
    worker->claimed += chunk != NO_CHUNK;
    worker->retired = worker->claimed == worker->finished;
    return chunk;
}

void queue_finish(struct queue *queue, int index) {
    queue->workers[index].finished++;
    queue->finished++;
}
