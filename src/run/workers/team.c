#include "run/workers/team.h"

#include "base/system.h"
#include "base/threads/parallel.h"
#include "run/check/checkers.h"
#include "run/workers/affinity.h"
#include "run/workers/worker.h"

struct team {
    struct epoch *epoch;
    struct checkers *checkers;
    int *entries; // each worker's entry of the machine
};

// Fills each worker's entry of the machine, and returns how many workers there are. GPUs come
// first, then the threads of the CPU entries by turns. Few chunks get no more workers than chunks.
static int choose_workers(const struct machine *machine, const struct pass *pass, int64_t chunks,
                          int entries[]) {
    int size = (int)min_int64(pass->concurrency.gpus + pass->concurrency.cpu_workers, chunks);
    int count = 0;
    for (int turn = 0; count < size; turn++)
        for (int i = 0; i < machine->entry_count && count < size; i++)
            if (machine->entries[i].gpu ? turn == 0
                                        : turn > 0 && turn <= machine->entries[i].threads)
                entries[count++] = i;
    return size;
}

static void run_member(const void *context, int64_t index) {
    const struct team *team = context;
    worker_run(team->epoch, team->checkers, (int)index, team->entries[index]);
}

static enum status run_workers(struct epoch *epoch, struct arena *arena, struct error *error) {
    const struct run_context *run = epoch->current->run;
    const struct pass *pass = epoch->current->pass;
    int64_t chunks = row_set_chunks(&epoch->rows, pass->layout.chunk_rows);
    size_t most = (size_t)pass->concurrency.gpus + (size_t)pass->concurrency.cpu_workers;
    struct team team = {.epoch = epoch, .entries = arena_allocate(arena, most, sizeof(int))};
    struct queue_worker *workers = arena_allocate(arena, most, sizeof *workers);
    if (!team.entries || !workers)
        return fail_memory(error);
    int size = choose_workers(run->machine, pass, chunks, team.entries), range_count = 0;
    for (int i = 0; i < size; i++) {
        const struct gpu *gpu = run->machine->entries[team.entries[i]].gpu;
        workers[i] = (struct queue_worker){.preferred_gpu = gpu ? gpu->ordinal : ANY_GPU};
    }
    struct chunk_range *ranges = affinity_ranges(epoch, workers, size, arena, &range_count);
    team.checkers = ranges ? checkers_create(run, pass) : NULL;
    if (!team.checkers)
        return fail_memory(error);
    queue_start(&epoch->queue, workers, size, ranges, range_count, system_random_word());
    parallel_for(size, size, run_member, &team);
    checkers_destroy(team.checkers);
    if (!failure_poll(run->failure) && !epoch->queue.closed && epoch->queue.finished != chunks)
        return fail(error, STATUS_FAILED, "internal error: an epoch ended with chunks left");
    return STATUS_OK;
}

void team_run(struct epoch *epoch) {
    struct error error = {0};
    struct arena arena = {0};
    if (epoch->rows.count > 0)
        run_workers(epoch, &arena, &error);
    failure_report(epoch->current->run->failure, &error);
    arena_free(&arena);
}
