#include "run/check/check.h"

#include <stdlib.h>

#include "base/system.h"
#include "device/device.h"
#include "device/trace.h"
#include "run/check/compare.h"
#include "run/chunk.h"

// What one thread of a check works with. Its device is made for its first part.
struct checking_thread {
    struct comparison comparison;
    struct device *cpu;
    char *memory;
};

struct check {
    struct execution *execution;
    struct arena arena;
    struct task task;
    void (*ended)(void *context);
    void *context;
    atomic_bool abandon;
    struct checking_thread *threads;
    // The current chunk.
    int entry;
    struct label device;
    struct span rows;
    struct chunk_results theirs;
    _Atomic int64_t next_row; // counted from the chunk's first
    pthread_mutex_t lock;     // guards the rest
    char *states;             // those of the parts, merged
    int threads_left;
    double compute_seconds;
    enum status status; // of the parts: a mismatch, another failure, or none
};

static enum status review_routine_output(void *context, const struct launch *launch,
                                         struct error *error) {
    return compare_routine_output(context, launch, error);
}

static enum status equip(struct check *check, struct checking_thread *thread, struct error *error) {
    const struct pass *parts = check->execution->pass->in_parts;
    struct device_setup setup = {.abandon = &check->abandon,
                                 .review = review_routine_output,
                                 .review_context = &thread->comparison};
    thread->cpu = thread->cpu ? thread->cpu : device_create(&setup);
    if (!thread->cpu)
        return fail_memory(error);
    TRY(thread->cpu->type->begin_pass(thread->cpu, parts, check->execution->wholes, error));
    TRY(thread->cpu->type->open_slot(thread->cpu, 0, &thread->memory, error));
    thread->comparison.ours.memory = thread->memory + parts->layout.states;
    return STATUS_OK;
}

static enum status check_part(struct check *check, struct checking_thread *thread, struct span rows,
                              struct error *error) {
    const struct chunk_results *ours = &thread->comparison.ours;
    const struct pass *parts = ours->pass;
    if (!thread->memory)
        TRY(equip(check, thread, error));
    pass_spans(parts, rows, ours->spans);
    int pieces = count_input_pieces(parts, ours->spans);
    for (int piece = 0; piece < pieces && !atomic_load(&check->abandon); piece++)
        TRY(read_input_piece(input_piece(parts, ours->spans, piece), thread->memory, error));
    struct device_times times = {0};
    TRY(thread->cpu->type->submit(thread->cpu, 0, ours->spans, true, error));
    TRY(thread->cpu->type->wait(thread->cpu, 0, &times, error));
    if (atomic_load(&check->abandon))
        return STATUS_OK;
    pthread_mutex_lock(&check->lock);
    check->compute_seconds += times.compute;
    for (int i = 0; i < parts->state_count; i++)
        accumulator_merge(&parts->states[i].accumulator, pass_state_in(parts, check->states, i),
                          pass_state_in(parts, ours->memory, i));
    pthread_mutex_unlock(&check->lock);
    return compare_arrays(&thread->comparison, error);
}

// The states come last: an element says more than a sum that it spoiled.
static void conclude(struct check *check) {
    struct execution *execution = check->execution;
    struct comparison whole = {.device = check->device.text,
                               .theirs = check->theirs,
                               .ours = {.pass = execution->pass, .memory = check->states}};
    struct error error = {0};
    bool complete = check->status == STATUS_OK && !atomic_load(&check->abandon);
    if (complete)
        compare_states(&whole, &error);
    execution_report(execution, &error);
    if (complete || check->status == STATUS_MISMATCH) {
        pthread_mutex_lock(&execution->lock);
        execution->outcome->entries[check->entry].checked++;
        execution->outcome->entries[check->entry].check_seconds += check->compute_seconds;
        pthread_mutex_unlock(&execution->lock);
    }
    check->ended(check->context);
}

static void check_parts(void *context, int index) {
    struct check *check = context;
    struct checking_thread *thread = &check->threads[index];
    int64_t part_rows = thread->comparison.ours.pass->chunk_rows;
    struct error error = {0};
    double start = system_seconds();
    trace_begin(stage_name(STAGE_VALIDATE));
    while (error.status == STATUS_OK && !atomic_load(&check->abandon)) {
        int64_t row = atomic_fetch_add(&check->next_row, part_rows);
        if (row >= check->rows.count)
            break;
        struct span rows = {check->rows.first + row, min_int64(part_rows, check->rows.count - row)};
        check_part(check, thread, rows, &error);
    }
    trace_end();
    execution_report(check->execution, &error);
    execution_time(check->execution, STAGE_VALIDATE, start);
    pthread_mutex_lock(&check->lock);
    if (error.status != STATUS_OK && check->status != STATUS_MISMATCH)
        check->status = error.status;
    bool last = --check->threads_left == 0;
    pthread_mutex_unlock(&check->lock);
    if (last)
        conclude(check);
}

static bool allocate_memory(struct check *check) {
    const struct pass *pass = check->execution->pass;
    size_t windows = (size_t)pass->window_count,
           threads = (size_t)pass->concurrency.checking_threads;
    struct span *spans = arena_allocate(&check->arena, (threads + 1) * windows, sizeof *spans);
    check->threads = arena_allocate(&check->arena, threads, sizeof *check->threads);
    check->states = arena_allocate(&check->arena, pass->layout.results - pass->layout.states, 1);
    check->theirs = (struct chunk_results){
        pass, spans, system_allocate_pages(pass->layout.temporaries - pass->layout.states)};
    if (!spans || !check->threads || !check->states || !check->theirs.memory)
        return false;
    for (size_t i = 0; i < threads; i++)
        check->threads[i].comparison = (struct comparison){
            check->device.text, check->theirs, {pass->in_parts, spans + (i + 1) * windows, NULL}};
    return true;
}

struct check *check_create(struct execution *execution, void (*ended)(void *context),
                           void *context) {
    struct check *check = calloc(1, sizeof *check);
    if (!check)
        return NULL;
    check->execution = execution;
    check->task = (struct task){.run = check_parts, .context = check};
    check->ended = ended;
    check->context = context;
    pthread_mutex_init(&check->lock, NULL);
    if (allocate_memory(check))
        return check;
    check_destroy(check);
    return NULL;
}

void check_start(struct check *check, int entry, struct span rows, const char *memory,
                 int threads) {
    const struct pass *pass = check->execution->pass;
    const struct chunk_layout *layout = &pass->layout;
    // The last one has ended, but its threads may not have returned yet.
    check_wait(check);
    check->entry = entry;
    check->device = machine_entry_name(&check->execution->machine->entries[entry]);
    check->rows = rows;
    pass_spans(pass, rows, check->theirs.spans);
    memcpy(check->theirs.memory, memory + layout->states, layout->temporaries - layout->states);
    memset(check->states, 0, layout->results - layout->states);
    atomic_store(&check->next_row, 0);
    check->threads_left =
        (int)min_int64(threads, divide_up(check->rows.count, pass->in_parts->chunk_rows));
    check->compute_seconds = 0;
    check->status = STATUS_OK;
    pool_submit(check->execution->pool, &check->task, check->threads_left);
}

void check_wait(struct check *check) {
    pool_wait(check->execution->pool, &check->task);
}

void check_abandon(struct check *check) {
    atomic_store(&check->abandon, true);
}

void check_destroy(struct check *check) {
    check_wait(check);
    for (int i = 0; check->threads && i < check->execution->pass->concurrency.checking_threads;
         i++) {
        struct device *cpu = check->threads[i].cpu;
        if (cpu) {
            struct error cannot_fail = {0};
            cpu->type->end_pass(cpu, &cannot_fail);
            cpu->type->destroy(cpu);
        }
    }
    free(check->theirs.memory);
    arena_free(&check->arena);
    pthread_mutex_destroy(&check->lock);
    free(check);
}
