// The chunk queue, with workers of set speeds on a simulated clock.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/row_set.h"
#include "run/queue.h"

#include <cmocka.h>

enum {
    WORKERS = 4,
    SLOTS = 6,
    MOST_CHUNKS = 300,
};

struct drained {
    int64_t ticks;    // until the last chunk ended
    int64_t strayed;  // chunks that ran away from their preferred_gpu
    size_t most_gaps; // in the chunks that had gone out
};

static int preferred_gpu_of(const struct chunk_range ranges[], int count, int64_t chunk) {
    int at = 0;
    while (at < count - 1 && ranges[at].end <= chunk)
        at++;
    return ranges[at].preferred_gpu;
}

// Worker i has the preferred_gpu i. Checks that every chunk goes out once.
static struct drained drain_ranges(const struct chunk_range given[], int range_count,
                                   const int64_t ticks_per_chunk[WORKERS], uint64_t random) {
    struct queue queue;
    struct queue_worker workers[WORKERS] = {
        {.preferred_gpu = 0}, {.preferred_gpu = 1}, {.preferred_gpu = 2}, {.preferred_gpu = 3}};
    struct chunk_range ranges[MOST_CHUNKS];
    struct row_set out = {0};
    struct drained drained = {0};
    int64_t progress[WORKERS] = {0}, chunks = given[range_count - 1].end;
    memcpy(ranges, given, (size_t)range_count * sizeof *ranges);
    queue_start(&queue, workers, WORKERS, ranges, range_count, random);
    for (; queue.finished < chunks; drained.ticks++) {
        assert_true(drained.ticks < 1000 * chunks);
        for (int i = 0; i < WORKERS; i++) {
            struct queue_worker *worker = &workers[i];
            // A worker asks at its start, and then whenever a chunk of its own has ended.
            while (progress[i] == 0 && !worker->retired &&
                   worker->claimed - worker->finished < SLOTS) {
                int64_t chunk = queue_claim(&queue, i);
                if (chunk == NO_CHUNK)
                    break;
                assert_in_range(chunk, 0, chunks - 1);
                assert_true(row_set_add(&out, (struct span){chunk, 1}));
                int preferred_gpu = preferred_gpu_of(given, range_count, chunk);
                drained.strayed += preferred_gpu != i && preferred_gpu != ANY_GPU;
                drained.most_gaps = out.count > drained.most_gaps ? out.count : drained.most_gaps;
            }
            if (worker->claimed > worker->finished && ++progress[i] == ticks_per_chunk[i]) {
                progress[i] = 0;
                queue_finish(&queue, i);
            }
        }
    }
    // A chunk that went out twice would be a span of its own.
    assert_int_equal(out.count, 1);
    assert_int_equal(out.spans[0].count, chunks);
    row_set_free(&out);
    return drained;
}

static int64_t drain(int64_t chunks, const int64_t ticks_per_chunk[WORKERS], uint64_t random) {
    return drain_ranges(&(struct chunk_range){0, chunks, ANY_GPU}, 1, ticks_per_chunk, random)
        .ticks;
}

static struct drained drain_quarters(int64_t chunks, const int64_t ticks_per_chunk[WORKERS]) {
    struct chunk_range ranges[WORKERS];
    for (int i = 0; i < WORKERS; i++)
        ranges[i] = (struct chunk_range){chunks * i / WORKERS, chunks * (i + 1) / WORKERS, i};
    return drain_ranges(ranges, WORKERS, ticks_per_chunk, (uint64_t)(chunks * chunks / 3));
}

static void equal_workers_end_together(void **state) {
    (void)state;
    const int64_t ticks[WORKERS] = {10, 10, 10, 10};
    for (int64_t chunks = WORKERS; chunks <= MOST_CHUNKS; chunks++)
        assert_in_range(drain(chunks, ticks, (uint64_t)(chunks * chunks / 3)), 0,
                        10 * ((chunks + WORKERS - 1) / WORKERS + 1));
}

static void a_slow_worker_does_not_hold_up_the_end(void **state) {
    (void)state;
    const int64_t ticks[WORKERS] = {10, 100, 10, 10};
    for (int64_t chunks = 40; chunks <= MOST_CHUNKS; chunks++) {
        double ideal = (double)chunks / (3.0 / 10 + 1.0 / 100);
        assert_true((double)drain(chunks, ticks, (uint64_t)(chunks / 3)) <= 1.2 * ideal);
        assert_true((double)drain_quarters(chunks, ticks).ticks <= 1.2 * ideal);
    }
}

static void any_chunk_can_be_the_first(void **state) {
    (void)state;
    int drawn[7] = {0};
    for (uint64_t random = 100; random < 107; random++) {
        struct queue queue;
        struct queue_worker workers[2] = {{.preferred_gpu = 0}, {.preferred_gpu = 1}};
        queue_start(&queue, workers, 2, &(struct chunk_range){0, 7, ANY_GPU}, 1, random);
        drawn[queue_claim(&queue, 1)]++;
    }
    for (int chunk = 0; chunk < 7; chunk++)
        assert_int_equal(drawn[chunk], 1);
}

static void equal_workers_keep_to_their_own_chunks(void **state) {
    (void)state;
    const int64_t ticks[WORKERS] = {10, 10, 10, 10};
    for (int64_t chunks = WORKERS; chunks <= MOST_CHUNKS; chunks++)
        assert_in_range(drain_quarters(chunks, ticks).strayed, 0, WORKERS);
}

static void only_a_slow_workers_surplus_strays_and_in_long_runs(void **state) {
    (void)state;
    // Of a million chunks, the slow worker runs a seventh and is the preferred_gpu of a quarter.
    struct drained drained = drain_quarters(1000000, (const int64_t[]){1, 2, 1, 1});
    assert_in_range(drained.strayed, 107000, 107200);
    assert_in_range(drained.most_gaps, 1, 4 * WORKERS);
}

static void scattered_ranges_go_out_once(void **state) {
    (void)state;
    uint64_t random = 1;
    for (int count = WORKERS; count <= MOST_CHUNKS; count++) {
        struct chunk_range ranges[MOST_CHUNKS];
        for (int i = 0; i < count; i++) {
            random = random * 6364136223846793005U + 1442695040888963407U;
            int64_t first = i > 0 ? ranges[i - 1].end : 0;
            // Some have no preferred_gpu, and some one that no worker has.
            ranges[i] = (struct chunk_range){first, first + 1 + (int64_t)(random >> 62),
                                             (int)((random >> 32) % (WORKERS + 2)) - 1};
        }
        drain_ranges(ranges, count, (const int64_t[]){3, 20, 1, 2}, random >> 8);
    }
}

static void a_closed_queue_gives_only_preferred_first_chunks(void **state) {
    (void)state;
    int drawn[12] = {0};
    for (uint64_t random = 100; random < 105; random++) {
        struct queue queue;
        struct queue_worker workers[2] = {{.preferred_gpu = 0}, {.preferred_gpu = 1}};
        struct chunk_range ranges[] = {{0, 2, 1}, {2, 9, 0}, {9, 12, 1}};
        queue_start(&queue, workers, 2, ranges, 3, random);
        queue.closed = true;
        drawn[queue_claim(&queue, 1)]++;
        queue_finish(&queue, 1);
        assert_int_equal(queue_claim(&queue, 1), NO_CHUNK);
    }
    for (int chunk = 0; chunk < 12; chunk++)
        assert_int_equal(drawn[chunk], chunk < 2 || chunk >= 9);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_workers_end_together),
        cmocka_unit_test(a_slow_worker_does_not_hold_up_the_end),
        cmocka_unit_test(any_chunk_can_be_the_first),
        cmocka_unit_test(equal_workers_keep_to_their_own_chunks),
        cmocka_unit_test(only_a_slow_workers_surplus_strays_and_in_long_runs),
        cmocka_unit_test(scattered_ranges_go_out_once),
        cmocka_unit_test(a_closed_queue_gives_only_preferred_first_chunks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
