#include "run/epoch.h"

#include "base/system.h"
#include "base/threads/parallel.h"
#include "run/affinity.h"
#include "run/check/checkers.h"
#include "run/worker.h"

// Fills each worker's entry of the machine, and returns how many there are. GPUs come first, then
// the threads of the CPU entries by turns; a pass with few chunks starts no more than it needs.
static int choose_team(const struct execution *execution, int64_t chunks, int entries[]) {
    const struct machine *machine = execution->machine;
    const struct concurrency *at_once = &execution->pass->concurrency;
    int size = (int)min_int64(at_once->gpus + at_once->cpu_workers, chunks);
    int count = 0;
    for (int turn = 0; count < size; turn++)
        for (int i = 0; i < machine->entry_count && count < size; i++)
            if (machine->entries[i].gpu ? turn == 0
                                        : turn > 0 && turn <= machine->entries[i].threads)
                entries[count++] = i;
    return size;
}

struct team {
    struct execution *execution;
    const int *entries;
};

static void run_member(const void *context, int64_t index) {
    const struct team *team = context;
    run_worker(team->execution, (int)index, team->entries[index]);
}

static enum status run_team(struct execution *execution, int64_t chunks, struct arena *arena,
                            struct error *error) {
    const struct pass *pass = execution->pass;
    size_t most = (size_t)pass->concurrency.gpus + (size_t)pass->concurrency.cpu_workers;
    int *entries = arena_allocate(arena, most, sizeof *entries);
    struct queue_worker *workers = arena_allocate(arena, most, sizeof *workers);
    if (!entries || !workers)
        return fail_memory(error);
    int size = choose_team(execution, chunks, entries), range_count = 0;
    for (int i = 0; i < size; i++) {
        const struct gpu *gpu = execution->machine->entries[entries[i]].gpu;
        workers[i] = (struct queue_worker){.preferred_gpu = gpu ? gpu->ordinal : ANY_GPU};
    }
    struct chunk_range *ranges =
        affinity_ranges(execution, workers, size, chunks, arena, &range_count);
    execution->checkers = ranges ? checkers_create(execution) : NULL;
    if (!execution->checkers)
        return fail_memory(error);
    queue_start(&execution->queue, workers, size, ranges, range_count, system_random_word());
    parallel_for(size, size, run_member, &(struct team){execution, entries});
    checkers_destroy(execution->checkers);
    if (!execution_is_cancelled(execution) && !execution->queue.closed &&
        execution->queue.finished != chunks)
        return fail(error, STATUS_FAILED, "internal error: an epoch ended with chunks left");
    return STATUS_OK;
}

void run_epoch(struct execution *execution) {
    struct error error = {0};
    struct arena arena = {0};
    execution->epoch_done.count = 0;
    if (execution->epoch_rows.count > 0)
        run_team(execution, row_set_chunks(&execution->epoch_rows, execution->pass->chunk_rows),
                 &arena, &error);
    execution_report(execution, &error);
    arena_free(&arena);
}
