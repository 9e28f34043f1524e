#include "grid.h"

#include <signal.h>

#include "fibers.h"
#include "memory.h"

#define WARP_SIZE 32U
#define POISON_WORD (0x0101010101010101UL * SIM_POISON)

enum wait {
    WAIT_NONE,
    WAIT_BARRIER,
    WAIT_EXCHANGE
};

struct thread {
    struct fiber *fiber;
    struct sim_index index;
    enum wait wait;
    struct sim_site site;
    unsigned mask;
    int source;
    unsigned long value, result;
};

// The block that is running.
static struct {
    const struct launch *launch;
    unsigned size, current;
    struct thread threads[SIM_MAX_BLOCK_SIZE];
    unsigned ready[SIM_MAX_BLOCK_SIZE], ready_count;
    unsigned at_barrier, barrier_votes;
    unsigned exchanging[SIM_MAX_BLOCK_SIZE / WARP_SIZE]; // the waiting lanes of each warp
    bool trapped;
} block;

// Puts a thread at a random place among those made ready since there were `floor`.
static void make_ready(unsigned thread, unsigned floor) {
    unsigned place = floor + sim_random(block.ready_count - floor + 1);
    block.ready[block.ready_count++] = block.ready[place];
    block.ready[place] = thread;
    block.threads[thread].wait = WAIT_NONE;
}

// Leaves the threads waiting if they stand at different barriers.
static void open_barrier(void) {
    struct sim_site site = block.threads[0].site;
    for (unsigned i = 1; i < block.size; i++) {
        if (block.threads[i].site.line != site.line || block.threads[i].site.file != site.file)
            return;
    }
    for (unsigned i = 0; i < block.size; i++) {
        block.threads[i].result = block.barrier_votes;
        make_ready(i, 0);
    }
    block.at_barrier = block.barrier_votes = 0;
}

static int barrier(int predicate, struct sim_site site) {
    struct thread *self = &block.threads[block.current];
    self->wait = WAIT_BARRIER;
    self->site = site;
    block.barrier_votes += predicate != 0;
    if (++block.at_barrier == block.size)
        open_barrier();
    fiber_yield();
    return (int)self->result;
}

// Leaves the lanes waiting if they disagree on the mask.
static void complete_exchange(unsigned warp, unsigned mask) {
    struct thread *lanes = &block.threads[(size_t)warp * WARP_SIZE];
    unsigned ballot = 0, floor = block.ready_count;
    for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
        if (!(mask >> lane & 1))
            continue;
        if (lanes[lane].mask != mask)
            return;
        ballot |= (unsigned)(lanes[lane].value != 0) << lane;
    }
    for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
        if (!(mask >> lane & 1))
            continue;
        int source = lanes[lane].source;
        if (source == SIM_BALLOT)
            lanes[lane].result = ballot;
        else
            lanes[lane].result = mask >> source & 1 ? lanes[source].value : POISON_WORD;
        make_ready(warp * WARP_SIZE + lane, floor);
    }
    block.exchanging[warp] &= ~mask;
}

static unsigned long exchange(unsigned mask, unsigned long value, int source,
                              struct sim_site site) {
    struct thread *self = &block.threads[block.current];
    unsigned warp = block.current / WARP_SIZE, lanes_left = block.size - warp * WARP_SIZE;
    if (lanes_left < WARP_SIZE)
        mask &= (1U << lanes_left) - 1;
    self->wait = WAIT_EXCHANGE;
    self->site = site;
    self->mask = mask;
    self->value = value;
    self->source = source;
    block.exchanging[warp] |= 1U << block.current % WARP_SIZE;
    if ((block.exchanging[warp] & mask) == mask)
        complete_exchange(warp, mask);
    fiber_yield();
    return self->result;
}

static void trap(void) {
    block.trapped = true;
    fiber_yield();
}

static void thread_main(void) {
    block.launch->kernel->call(block.launch->arguments);
}

static struct sim_index index_of(uint64_t number, struct sim_index size) {
    return (struct sim_index){(unsigned)(number % size.x), (unsigned)(number / size.x % size.y),
                              (unsigned)(number / size.x / size.y)};
}

static void start_block(void) {
    // Not memset: the address sanitizer keeps red zones between the variables.
    const struct sim_module *module = block.launch->module;
    for (volatile char *byte = module->shared_start; byte < module->shared_end; byte++)
        *byte = (char)SIM_POISON;
    block.ready_count = block.at_barrier = block.barrier_votes = 0;
    block.trapped = false;
    for (unsigned i = 0; i < block.size; i++) {
        block.threads[i].fiber = NULL;
        block.exchanging[i / WARP_SIZE] = 0;
        make_ready(i, 0);
    }
}

// Call it when no thread can run: any that still waits would wait for ever.
static void require_all_finished(void) {
    for (unsigned i = 0; i < block.size; i++) {
        const struct thread *thread = &block.threads[i];
        if (thread->wait != WAIT_NONE)
            sim_violation("%s:%d: in kernel %s, thread %u waits at a %s that not all its threads "
                          "reach",
                          thread->site.file, thread->site.line, block.launch->name, i,
                          thread->wait == WAIT_BARRIER ? "barrier" : "shuffle or vote");
    }
}

// A GPU reports a stray address itself. It may well accept these two, so they are violations.
static cudaError_t judge_crash(struct crash crash, const struct device *device) {
    const struct allocation *allocation = sim_find_allocation(crash.address);
    if (allocation && allocation->device != device)
        sim_violation("kernel %s on device %d touched memory of device %d", block.launch->name,
                      device->ordinal, allocation->device->ordinal);
    if (allocation && allocation->freed)
        sim_violation("kernel %s touched freed memory", block.launch->name);
    return crash.signal == SIGSEGV || crash.signal == SIGBUS ? cudaErrorIllegalAddress
                                                             : cudaErrorLaunchFailure;
}

static cudaError_t run_block(const struct device *device) {
    start_block();
    while (block.ready_count) {
        block.current = block.ready[--block.ready_count];
        struct thread *thread = &block.threads[block.current];
        if (!thread->fiber)
            thread->fiber = fiber_create(thread_main);
        block.launch->module->thread = thread->index;
        struct crash crash;
        if (!fiber_resume(thread->fiber, &crash))
            continue;
        if (crash.signal)
            return judge_crash(crash, device);
        if (block.trapped)
            return cudaErrorLaunchFailure;
    }
    require_all_finished();
    return cudaSuccess;
}

// Stepping by a number coprime to `count` visits every block once, and needs no table.
static uint64_t random_stride(uint64_t count) {
    for (;;) {
        uint64_t stride = 1 + (uint64_t)sim_random(UINT32_MAX), divisor = count;
        for (uint64_t rest = stride; rest;) {
            uint64_t next = divisor % rest;
            divisor = rest;
            rest = next;
        }
        if (divisor == 1)
            return stride;
    }
}

cudaError_t sim_run_grid(const struct launch *launch, const struct device *device) {
    struct sim_module *module = launch->module;
    module->grid_size = launch->grid_size;
    module->block_size = launch->block_size;
    module->barrier = barrier;
    module->exchange = exchange;
    module->trap = trap;
    block.launch = launch;
    block.size = launch->block_size.x * launch->block_size.y * launch->block_size.z;
    for (unsigned i = 0; i < block.size; i++)
        block.threads[i].index = index_of(i, launch->block_size);

    uint64_t count = (uint64_t)launch->grid_size.x * launch->grid_size.y * launch->grid_size.z;
    uint64_t stride = random_stride(count), number = sim_random(UINT32_MAX);
    cudaError_t error = cudaSuccess;
    fibers_begin();
    for (uint64_t done = 0; done < count && !error; done++) {
        number = (number + stride) % count;
        module->block = index_of(number, launch->grid_size);
        error = run_block(device);
    }
    fibers_end();
    return error;
}
