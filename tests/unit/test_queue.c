// The chunk queue, with workers of set speeds on a simulated clock.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "run/queue.h"

#include <cmocka.h>

enum {
    WORKERS = 4,
    SLOTS = 6,
    MOST_CHUNKS = 300,
};

// Checks that every chunk goes out once, and returns when the last one ends.
static int64_t drain(int64_t chunks, const int64_t ticks_per_chunk[WORKERS], uint64_t random) {
    struct queue queue;
    struct claimant claimants[WORKERS];
    int handed_out[MOST_CHUNKS] = {0};
    int64_t progress[WORKERS] = {0}, ticks = 0;
    queue_start(&queue, claimants, WORKERS, chunks, random);
    for (; queue.finished < chunks; ticks++) {
        assert_true(ticks < 1000 * chunks);
        for (int i = 0; i < WORKERS; i++) {
            struct claimant *worker = &claimants[i];
            // A worker asks at its start, and then whenever a chunk of its own has ended.
            while (progress[i] == 0 && !worker->retired &&
                   worker->claimed - worker->finished < SLOTS) {
                int64_t chunk = queue_claim(&queue, i);
                if (chunk == NO_CHUNK)
                    break;
                assert_in_range(chunk, 0, chunks - 1);
                handed_out[chunk]++;
            }
            if (worker->claimed > worker->finished && ++progress[i] == ticks_per_chunk[i]) {
                progress[i] = 0;
                queue_finish(&queue, i);
            }
        }
    }
    for (int64_t chunk = 0; chunk < chunks; chunk++)
        assert_int_equal(handed_out[chunk], 1);
    return ticks;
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
    }
}

static void any_chunk_can_be_the_first(void **state) {
    (void)state;
    int drawn[7] = {0};
    for (uint64_t random = 100; random < 107; random++) {
        struct queue queue;
        struct claimant claimants[2];
        queue_start(&queue, claimants, 2, 7, random);
        drawn[queue_claim(&queue, 1)]++;
    }
    for (int chunk = 0; chunk < 7; chunk++)
        assert_int_equal(drawn[chunk], 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_workers_end_together),
        cmocka_unit_test(a_slow_worker_does_not_hold_up_the_end),
        cmocka_unit_test(any_chunk_can_be_the_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
