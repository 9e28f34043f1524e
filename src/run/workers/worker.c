#include "run/workers/worker.h"

#include "base/system.h"
#include "device/device.h"
#include "device/trace.h"
#include "run/chunk.h"
#include "run/compilation.h"
#include "run/watched_device.h"

// The host's view of one of the device's slots, and of the chunk that is in it.
struct chunk_slot {
    const struct worker *worker;
    char *memory; // owned by the device; NULL until the slot's first chunk
    struct span rows;
    bool ends_claim; // no rows of the same claim come after these
    struct span *spans;
    enum check_need need;
    struct task reading, writing;
};

struct worker {
    const struct run_context *run;
    const struct pass *pass;
    struct epoch *epoch;
    struct checkers *checkers;
    int index; // in the queue
    struct device *device;
    const struct numa_node *node; // the one nearest to its GPU, or NULL
    struct pool *pool;            // NULL for a CPU worker
    struct sampling sampling;
    struct device_times times;
    struct chunk_slot *slots;
    int slot_count;
    // The rows of the latest claim that have no slot yet. A GPU that is short of memory runs a
    // claim as several chunks.
    struct span unplaced;
    // How many chunks have passed each point. Chunk n has slot n % slot_count.
    int64_t claimed, submitted, committed, released;
    bool retired;               // the queue has no more chunks for it
    bool checks_cost_downloads; // a checked chunk hands back results that nothing else needs
};

static bool is_held(const struct worker *worker, struct input_piece piece) {
    return worker->device->type->holds(worker->device, piece.buffer->node, piece.elements);
}

// Returns 0 if the GPU holds all pieces, which spares the chunk a turn in the pool.
static int pieces_to_read(const struct chunk_slot *slot) {
    const struct chunk_layout *layout = &slot->worker->pass->layout;
    int pieces = chunk_count_pieces(layout, slot->spans);
    for (int i = 0; i < pieces; i++)
        if (!is_held(slot->worker, chunk_piece(layout, slot->spans, i)))
            return pieces;
    return 0;
}

static void read_piece(void *context, int index) {
    const struct chunk_slot *slot = context;
    const struct run_context *run = slot->worker->run;
    struct input_piece piece = chunk_piece(&slot->worker->pass->layout, slot->spans, index);
    if (atomic_load(&run->failure->cancelled) || is_held(slot->worker, piece))
        return;
    struct error error = {0};
    double start = system_seconds();
    trace_begin(statistics_stage_name(STAGE_READ));
    chunk_read_piece(run->arrays, piece, slot->memory, &error);
    trace_end();
    failure_report(run->failure, &error);
    statistics_add_time(run->statistics, STAGE_READ, start);
}

static void write_results(void *context, int piece) {
    (void)piece;
    const struct chunk_slot *slot = context;
    chunk_store_results(slot->worker->run, &slot->worker->pass->layout, slot->spans, slot->memory);
}

static int index_of(const struct worker *worker, int64_t count) {
    return (int)(count % worker->slot_count);
}

static struct chunk_slot *slot_of(const struct worker *worker, int64_t count) {
    return &worker->slots[index_of(worker, count)];
}

// Starts reading chunks into the free slots, as far as the queue allows.
static enum status claim_chunks(struct worker *worker, struct error *error) {
    while (worker->released < worker->committed &&
           pool_is_done(worker->pool, &slot_of(worker, worker->released)->writing))
        worker->released++;
    while (!worker->retired && worker->claimed - worker->released < worker->slot_count) {
        struct chunk_slot *slot = slot_of(worker, worker->claimed);
        struct device *device = worker->device;
        struct span *rows = &worker->unplaced;
        if (rows->count == 0)
            *rows = epoch_claim(worker->epoch, worker->index, &worker->retired);
        if (rows->count == 0)
            break;
        if (!slot->memory)
            TRY(device->type->open_slot(device, index_of(worker, worker->claimed), &slot->memory,
                                        error));
        if (!slot->memory) {
            // This is the first round through the slots, so no chunk's slot changes.
            worker->slot_count = (int)worker->claimed;
            continue;
        }
        slot->rows =
            (struct span){rows->first, min_int64(rows->count, device->type->most_rows(device))};
        *rows = (struct span){rows->first + slot->rows.count, rows->count - slot->rows.count};
        slot->ends_claim = rows->count == 0;
        program_spans(&worker->pass->program, slot->rows, slot->spans);
        pool_submit(worker->pool, &slot->reading, pieces_to_read(slot));
        worker->claimed++;
    }
    return STATUS_OK;
}

// Decides whether the next chunk is checked. Where a check needs downloads of its own, a spare one
// is asked for only if it is likely to get a thread.
static enum check_need choose_check(struct worker *worker) {
    enum check_need need = checkers_choose(worker->checkers, &worker->sampling);
    if (need != CHECK_SPARE || !worker->checks_cost_downloads)
        return need;
    for (int64_t earlier = worker->committed; earlier < worker->submitted; earlier++)
        if (slot_of(worker, earlier)->need != CHECK_NONE)
            return CHECK_NONE;
    return checkers_have_room(worker->checkers) ? CHECK_SPARE : CHECK_NONE;
}

static enum status submit_chunks(struct worker *worker, struct error *error) {
    for (; worker->submitted < worker->claimed; worker->submitted++) {
        struct chunk_slot *slot = slot_of(worker, worker->submitted);
        if (!pool_is_done(worker->pool, &slot->reading) || failure_poll(worker->run->failure))
            break;
        slot->need = choose_check(worker);
        TRY(worker->device->type->submit(worker->device, index_of(worker, worker->submitted),
                                         slot->spans, slot->need != CHECK_NONE, error));
    }
    return STATUS_OK;
}

static enum status finish_chunk(struct worker *worker, struct error *error) {
    const struct chunk_layout *layout = &worker->pass->layout;
    struct chunk_slot *slot = slot_of(worker, worker->committed);
    int entry = worker->sampling.entry;
    TRY(worker->device->type->wait(worker->device, index_of(worker, worker->committed),
                                   &worker->times, error));
    // The CPU path leaves a chunk unfinished when the run is cancelled.
    if (failure_poll(worker->run->failure))
        return STATUS_OK;
    TRY(epoch_commit(worker->epoch, worker->index, slot->rows, slot->ends_claim,
                     slot->memory + layout->states, error));
    statistics_add_chunk(worker->run->statistics, entry, !slot->ends_claim);
    pool_submit(worker->pool, &slot->writing, layout->temporaries > layout->results);
    worker->committed++;
    return checkers_offer(worker->checkers, entry, slot->need, slot->rows, slot->memory, error);
}

// Starts whatever can start, then waits for the chunk that is furthest along, until none is left.
static enum status drive(struct worker *worker, struct error *error) {
    while (!failure_poll(worker->run->failure)) {
        TRY(claim_chunks(worker, error));
        TRY(submit_chunks(worker, error));
        if (worker->committed < worker->submitted)
            TRY(finish_chunk(worker, error));
        else if (worker->submitted < worker->claimed)
            pool_wait(worker->pool, &slot_of(worker, worker->submitted)->reading);
        else if (worker->released < worker->committed)
            pool_wait(worker->pool, &slot_of(worker, worker->released)->writing);
        else
            break;
    }
    return STATUS_OK;
}

static enum status make_slots(struct worker *worker, struct arena *arena, struct error *error) {
    size_t windows = (size_t)worker->pass->program.window_count;
    worker->slots = arena_allocate(arena, (size_t)worker->slot_count, sizeof *worker->slots);
    for (int i = 0; i < worker->slot_count; i++) {
        struct span *spans = arena_allocate(arena, windows, sizeof *spans);
        if (!worker->slots || !spans)
            return fail_memory(error);
        struct chunk_slot *slot = &worker->slots[i];
        *slot = (struct chunk_slot){
            .worker = worker,
            .spans = spans,
            .reading = {.run = read_piece, .context = slot, .node = worker->node},
            .writing = {.run = write_results, .context = slot, .node = worker->node}};
    }
    return STATUS_OK;
}

static void fault_in_slot(void *context, int slot) {
    struct device *device = context;
    device->type->fault_in(device, slot);
}

// Pinning new memory takes 5 ms for 16 MiB, nearly all for its page faults. So the pool takes those
// faults while the GPU's context starts.
static enum status attach(struct worker *worker, struct error *error) {
    const struct pass *pass = worker->pass;
    struct device *device = worker->device;
    struct task faulting = {.run = fault_in_slot, .context = device, .node = worker->node};
    int64_t share = divide_up(pass->layout.chunks, max_int64(pass->concurrency.gpus, 1));
    int slots = (int)min_int64(worker->slot_count, share);
    pool_submit(worker->pool, &faulting, device->type->reserve_slots(device, &pass->layout, slots));
    trace_begin(statistics_stage_name(STAGE_START));
    enum status status = device->type->attach(device, error);
    trace_end();
    pool_wait(worker->pool, &faulting);
    return status;
}

static void work(struct worker *worker, struct error *error) {
    const struct run_context *run = worker->run;
    struct device *device = worker->device;
    double start = system_seconds();
    if (attach(worker, error) != STATUS_OK)
        return;
    statistics_add_time(run->statistics, STAGE_START, start);
    // The kernels have been compiling while the context started. The CPU path needs none.
    if (worker->pool)
        compilation_wait(run->compilation);
    if (failure_poll(run->failure))
        return;
    if (device->type->begin_pass(device, &worker->pass->layout, run->arrays->addresses, error) ==
        STATUS_OK)
        drive(worker, error);
    // Reporting now stops the other workers at once, not after this one's clean-up.
    failure_report(run->failure, error);
    for (int i = 0; i < worker->slot_count; i++) {
        pool_wait(worker->pool, &worker->slots[i].reading);
        pool_wait(worker->pool, &worker->slots[i].writing);
    }
    device->type->end_pass(device, error);
}

static bool has_buffers_only_for_checks(const struct pass_program *program) {
    for (int i = 0; i < program->buffer_count; i++)
        if (program_buffer_is_only_for_checks(program, i))
            return true;
    return false;
}

// Moves the calling thread to the cores near a GPU. Returns whether it did; the thread's cores were
// then `before`.
static bool move_near(const struct gpu *gpu, cpu_set_t *before) {
    cpu_set_t near;
    return gpu && sched_getaffinity(0, sizeof *before, before) == 0 &&
           numa_near_cores(&gpu->node, before, &near) &&
           sched_setaffinity(0, sizeof near, &near) == 0;
}

void worker_run(struct epoch *epoch, struct checkers *checkers, int index, int entry) {
    const struct run_context *run = epoch->current->run;
    const struct pass *pass = epoch->current->pass;
    const struct gpu *gpu = run->machine->entries[entry].gpu;
    cpu_set_t cores;
    bool moved = move_near(gpu, &cores);
    struct device *device =
        device_create(&(struct device_setup){.gpu = gpu,
                                             .plan = run->compilation->device_plan,
                                             .notices = &run->notices,
                                             .abandon = &run->failure->cancelled});
    struct worker worker = {
        .run = run,
        .pass = pass,
        .epoch = epoch,
        .checkers = checkers,
        .index = index,
        .device = gpu ? watched_device_create(device, entry, run) : device,
        .node = gpu ? &gpu->node : NULL,
        .checks_cost_downloads = has_buffers_only_for_checks(&pass->program),
        .pool = gpu ? run->pool : NULL,
        .sampling = {.entry = entry},
        .slot_count = gpu ? pass->concurrency.streams : 1,
    };
    struct error error = {0};
    struct arena arena = {0};
    if (!worker.device)
        fail_memory(&error);
    else if (make_slots(&worker, &arena, &error) == STATUS_OK)
        work(&worker, &error);
    failure_report(run->failure, &error);
    statistics_add_worker(run->statistics, entry, worker.times);
    if (worker.device)
        worker.device->type->destroy(worker.device);
    arena_free(&arena);
    if (moved)
        sched_setaffinity(0, sizeof cores, &cores);
}
