#include "run/worker.h"

#include "base/system.h"
#include "device/device.h"
#include "device/trace.h"
#include "run/check/checkers.h"
#include "run/chunk.h"
#include "run/watchdog.h"

struct chunk_slot {
    struct execution *execution;
    const struct device *device;
    char *memory; // the device's; NULL until the slot's first chunk
    struct span rows;
    struct span *spans;
    enum check_need need;
    struct task reading, writing;
};

struct worker {
    struct execution *execution;
    int index;
    struct device *device;
    const struct numa_node *node;
    struct pool *pool;
    struct sampling sampling;
    struct device_times times;
    struct chunk_slot *slots;
    int slot_count;
    // How many chunks have passed each point. Chunk n has slot n % slot_count.
    int64_t claimed, submitted, committed, released;
    bool retired;
    bool checks_cost_downloads; // of users' kernels' outputs
};

static bool is_held(const struct chunk_slot *slot, struct input_piece piece) {
    return slot->device->type->holds(slot->device, piece.node, piece.elements);
}

// None if the GPU holds them all, which spares the chunk a turn in the pool.
static int pieces_to_read(const struct chunk_slot *slot) {
    const struct pass *pass = slot->execution->pass;
    int pieces = count_input_pieces(pass, slot->spans);
    for (int i = 0; i < pieces; i++)
        if (!is_held(slot, input_piece(pass, slot->spans, i)))
            return pieces;
    return 0;
}

static void read_piece(void *context, int index) {
    struct chunk_slot *slot = context;
    struct input_piece piece = input_piece(slot->execution->pass, slot->spans, index);
    if (atomic_load(&slot->execution->cancelled) || is_held(slot, piece))
        return;
    struct error error = {0};
    double start = system_seconds();
    trace_begin(stage_name(STAGE_READ));
    read_input_piece(piece, slot->memory, &error);
    trace_end();
    execution_report(slot->execution, &error);
    execution_time(slot->execution, STAGE_READ, start);
}

static void write_results(void *context, int piece) {
    (void)piece;
    struct chunk_slot *slot = context;
    chunk_store(slot->execution, slot->spans, slot->memory);
}

static int index_of(const struct worker *worker, int64_t count) {
    return (int)(count % worker->slot_count);
}

static struct chunk_slot *slot_of(const struct worker *worker, int64_t count) {
    return &worker->slots[index_of(worker, count)];
}

// Starts reading chunks into the free slots, as far as the queue allows.
static enum status claim_chunks(struct worker *worker, struct error *error) {
    struct execution *execution = worker->execution;
    while (worker->released < worker->committed &&
           pool_is_done(worker->pool, &slot_of(worker, worker->released)->writing))
        worker->released++;
    while (!worker->retired && worker->claimed - worker->released < worker->slot_count) {
        struct chunk_slot *slot = slot_of(worker, worker->claimed);
        slot->rows = chunk_claim(execution, worker->index, &worker->retired);
        if (slot->rows.count == 0)
            break;
        if (!slot->memory)
            TRY(worker->device->type->open_slot(worker->device, index_of(worker, worker->claimed),
                                                &slot->memory, error));
        pass_spans(execution->pass, slot->rows, slot->spans);
        pool_submit(worker->pool, &slot->reading, pieces_to_read(slot));
        worker->claimed++;
    }
    return STATUS_OK;
}

// Where a check needs downloads of its own, only a chunk that is likely to get one has them.
static enum check_need choose_check(struct worker *worker) {
    struct checkers *checkers = worker->execution->checkers;
    enum check_need need = checkers_choose(checkers, &worker->sampling);
    if (need != CHECK_SPARE || !worker->checks_cost_downloads)
        return need;
    for (int64_t earlier = worker->committed; earlier < worker->submitted; earlier++)
        if (slot_of(worker, earlier)->need != CHECK_NONE)
            return CHECK_NONE;
    return checkers_have_room(checkers) ? CHECK_SPARE : CHECK_NONE;
}

static enum status submit_chunks(struct worker *worker, struct error *error) {
    for (; worker->submitted < worker->claimed; worker->submitted++) {
        struct chunk_slot *slot = slot_of(worker, worker->submitted);
        if (!pool_is_done(worker->pool, &slot->reading) ||
            execution_is_cancelled(worker->execution))
            break;
        slot->need = choose_check(worker);
        TRY(worker->device->type->submit(worker->device, index_of(worker, worker->submitted),
                                         slot->spans, slot->need != CHECK_NONE, error));
    }
    return STATUS_OK;
}

static enum status finish_chunk(struct worker *worker, struct error *error) {
    struct execution *execution = worker->execution;
    const struct chunk_layout *layout = &execution->pass->layout;
    struct chunk_slot *slot = slot_of(worker, worker->committed);
    TRY(worker->device->type->wait(worker->device, index_of(worker, worker->committed),
                                   &worker->times, error));
    // The CPU path leaves a chunk unfinished when the run is cancelled.
    if (execution_is_cancelled(execution))
        return STATUS_OK;
    TRY(chunk_commit(execution, worker->index, worker->sampling.entry, slot->rows, slot->memory,
                     error));
    pool_submit(worker->pool, &slot->writing, layout->temporaries > layout->results);
    worker->committed++;
    return checkers_offer(execution->checkers, worker->sampling.entry, slot->need, slot->rows,
                          slot->memory, error);
}

// Starts whatever can start, then waits for the chunk that is furthest along.
static enum status drive(struct worker *worker, struct error *error) {
    while (!execution_is_cancelled(worker->execution)) {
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
    struct execution *execution = worker->execution;
    worker->slots = arena_allocate(arena, (size_t)worker->slot_count, sizeof *worker->slots);
    for (int i = 0; i < worker->slot_count; i++) {
        struct span *spans =
            arena_allocate(arena, (size_t)execution->pass->window_count, sizeof *spans);
        if (!worker->slots || !spans)
            return fail_memory(error);
        struct chunk_slot *slot = &worker->slots[i];
        *slot = (struct chunk_slot){
            .execution = execution,
            .device = worker->device,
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

// Pinning new memory takes 5 ms for 16 MiB, nearly all for its page faults. The pool takes those
// while the context starts.
static enum status attach(struct worker *worker, struct error *error) {
    const struct pass *pass = worker->execution->pass;
    struct device *device = worker->device;
    struct task faulting = {.run = fault_in_slot, .context = device, .node = worker->node};
    int64_t share = divide_up(pass->chunks, max_int64(pass->concurrency.gpus, 1));
    pool_submit(
        worker->pool, &faulting,
        device->type->reserve_slots(device, pass, (int)min_int64(worker->slot_count, share)));
    trace_begin(stage_name(STAGE_START));
    enum status status = device->type->attach(device, error);
    trace_end();
    pool_wait(worker->pool, &faulting);
    return status;
}

static void work(struct worker *worker, struct error *error) {
    struct execution *execution = worker->execution;
    struct device *device = worker->device;
    double start = system_seconds();
    if (attach(worker, error) != STATUS_OK)
        return;
    execution_time(execution, STAGE_START, start);
    // The kernels have been compiling while the context started.
    pool_wait(worker->pool, &execution->compiling);
    if (execution_is_cancelled(execution))
        return;
    if (device->type->begin_pass(device, execution->pass, execution->wholes, error) == STATUS_OK)
        drive(worker, error);
    // The others stop at once, not after this worker's clean-up.
    execution_report(execution, error);
    for (int i = 0; i < worker->slot_count; i++) {
        pool_wait(worker->pool, &worker->slots[i].reading);
        pool_wait(worker->pool, &worker->slots[i].writing);
    }
    device->type->end_pass(device, error);
}

static void add_times(const struct worker *worker) {
    struct outcome *outcome = worker->execution->outcome;
    pthread_mutex_lock(&worker->execution->lock);
    outcome->stage_seconds[STAGE_UPLOAD] += worker->times.upload;
    outcome->stage_seconds[STAGE_COMPUTE] += worker->times.compute;
    outcome->stage_seconds[STAGE_DOWNLOAD] += worker->times.download;
    outcome->entries[worker->sampling.entry].started = true;
    outcome->entries[worker->sampling.entry].compute_seconds += worker->times.compute;
    pthread_mutex_unlock(&worker->execution->lock);
}

static bool has_buffers_only_for_checks(const struct pass *pass) {
    for (int i = 0; i < pass->buffer_count; i++)
        if (buffer_is_only_for_checks(pass, i))
            return true;
    return false;
}

// Returns whether it has moved the calling thread, whose cores were then `before`.
static bool move_near(const struct gpu *gpu, cpu_set_t *before) {
    cpu_set_t near;
    return gpu && sched_getaffinity(0, sizeof *before, before) == 0 &&
           numa_near_cores(&gpu->node, before, &near) &&
           sched_setaffinity(0, sizeof near, &near) == 0;
}

void run_worker(struct execution *execution, int index, int entry) {
    const struct gpu *gpu = execution->machine->entries[entry].gpu;
    cpu_set_t cores;
    bool moved = move_near(gpu, &cores);
    struct device *device = device_create(&(struct device_setup){
        .gpu = gpu, .plan = execution->kernels, .abandon = &execution->cancelled});
    struct worker worker = {
        .execution = execution,
        .index = index,
        .device = gpu ? watched_device(execution, entry, device) : device,
        .node = gpu ? &gpu->node : NULL,
        .checks_cost_downloads = has_buffers_only_for_checks(execution->pass),
        .pool = gpu ? execution->pool : NULL,
        .sampling = {.entry = entry},
        .slot_count = gpu ? execution->pass->concurrency.streams : 1,
    };
    struct error error = {0};
    struct arena arena = {0};
    if (!worker.device)
        fail_memory(&error);
    else if (make_slots(&worker, &arena, &error) == STATUS_OK)
        work(&worker, &error);
    execution_report(execution, &error);
    add_times(&worker);
    if (worker.device)
        worker.device->type->destroy(worker.device);
    arena_free(&arena);
    if (moved)
        sched_setaffinity(0, sizeof cores, &cores);
}
