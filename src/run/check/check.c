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
    const struct run_context *run;
    const struct pass *pass;
    struct arena arena;
    struct task task;
    void (*ended)(void *context);
    void *context;
    atomic_bool abandon;
    struct checking_thread *threads;
    // These five describe the current chunk.
    int entry;
    struct label device;
    struct span rows;
    struct chunk_results theirs;
    _Atomic int64_t next_row; // the next part's first row, counted from the chunk's first
    pthread_mutex_t lock;     // guards the rest
    char *states;             // the states of the parts, merged
    int threads_left;
    double compute_seconds;
    enum status status; // the gravest of the parts': a mismatch, another failure, or none
};

static enum status review_routine_output(void *context, const struct launch *launch,
                                         struct error *error) {
    return compare_routine_output(context, launch, error);
}

static enum status open_device(struct check *check, struct checking_thread *thread,
                               struct error *error) {
    const struct chunk_layout *parts = &check->pass->check_layout;
    struct device_setup setup = {.abandon = &check->abandon,
                                 .review = review_routine_output,
                                 .review_context = &thread->comparison};
    thread->cpu = thread->cpu ? thread->cpu : device_create(&setup);
    if (!thread->cpu)
        return fail_memory(error);
    TRY(thread->cpu->type->begin_pass(thread->cpu, parts, check->run->arrays->addresses, error));
    TRY(thread->cpu->type->open_slot(thread->cpu, 0, &thread->memory, error));
    thread->comparison.ours.memory = thread->memory + parts->states;
    return STATUS_OK;
}

static enum status check_part(struct check *check, struct checking_thread *thread, struct span rows,
                              struct error *error) {
    const struct chunk_results *ours = &thread->comparison.ours;
    const struct chunk_layout *parts = ours->layout;
    const struct pass_program *program = parts->program;
    if (!thread->memory)
        TRY(open_device(check, thread, error));
    program_spans(program, rows, ours->spans);
    int pieces = chunk_count_pieces(parts, ours->spans);
    for (int piece = 0; piece < pieces && !atomic_load(&check->abandon); piece++)
        TRY(chunk_read_piece(check->run->arrays, chunk_piece(parts, ours->spans, piece),
                             thread->memory, error));
    struct device_times times = {0};
    TRY(thread->cpu->type->submit(thread->cpu, 0, ours->spans, true, error));
    TRY(thread->cpu->type->wait(thread->cpu, 0, &times, error));
    if (atomic_load(&check->abandon))
        return STATUS_OK;
    pthread_mutex_lock(&check->lock);
    check->compute_seconds += times.compute;
    for (int i = 0; i < program->state_count; i++)
        accumulator_merge(&program->states[i].accumulator,
                          program_state_in(program, check->states, i),
                          program_state_in(program, ours->memory, i));
    pthread_mutex_unlock(&check->lock);
    return compare_arrays(&thread->comparison, error);
}

// The states are compared last, because a wrong element says more than a sum that it spoiled.
static void finish_check(struct check *check) {
    struct comparison whole = {.device = check->device.text,
                               .theirs = check->theirs,
                               .ours = {.layout = &check->pass->layout, .memory = check->states}};
    struct error error = {0};
    bool complete = check->status == STATUS_OK && !atomic_load(&check->abandon);
    if (complete)
        compare_states(&whole, &error);
    failure_report(check->run->failure, &error);
    if (complete || check->status == STATUS_MISMATCH)
        statistics_add_check(check->run->statistics, check->entry, check->compute_seconds);
    check->ended(check->context);
}

static void check_parts(void *context, int index) {
    struct check *check = context;
    struct checking_thread *thread = &check->threads[index];
    int64_t part_rows = thread->comparison.ours.layout->chunk_rows;
    struct error error = {0};
    double start = system_seconds();
    trace_begin(statistics_stage_name(STAGE_VALIDATE));
    while (error.status == STATUS_OK && !atomic_load(&check->abandon)) {
        int64_t row = atomic_fetch_add(&check->next_row, part_rows);
        if (row >= check->rows.count)
            break;
        struct span rows = {check->rows.first + row, min_int64(part_rows, check->rows.count - row)};
        check_part(check, thread, rows, &error);
    }
    trace_end();
    failure_report(check->run->failure, &error);
    statistics_add_time(check->run->statistics, STAGE_VALIDATE, start);
    pthread_mutex_lock(&check->lock);
    if (error.status != STATUS_OK && check->status != STATUS_MISMATCH)
        check->status = error.status;
    bool last = --check->threads_left == 0;
    pthread_mutex_unlock(&check->lock);
    if (last)
        finish_check(check);
}

static bool allocate_memory(struct check *check) {
    const struct pass *pass = check->pass;
    size_t windows = (size_t)pass->program.window_count,
           threads = (size_t)pass->concurrency.checking_threads;
    struct span *spans = arena_allocate(&check->arena, (threads + 1) * windows, sizeof *spans);
    check->threads = arena_allocate(&check->arena, threads, sizeof *check->threads);
    check->states = arena_allocate(&check->arena, pass->program.state_bytes, 1);
    check->theirs = (struct chunk_results){
        &pass->layout, spans,
        system_allocate_pages(pass->layout.temporaries - pass->layout.states)};
    if (!spans || !check->threads || !check->states || !check->theirs.memory)
        return false;
    for (size_t i = 0; i < threads; i++)
        check->threads[i].comparison =
            (struct comparison){check->device.text,
                                check->theirs,
                                {&pass->check_layout, spans + (i + 1) * windows, NULL}};
    return true;
}

struct check *check_create(const struct run_context *run, const struct pass *pass,
                           void (*ended)(void *context), void *context) {
    struct check *check = calloc(1, sizeof *check);
    if (!check)
        return NULL;
    check->run = run;
    check->pass = pass;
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
    const struct pass *pass = check->pass;
    const struct chunk_layout *layout = &pass->layout;
    // The previous chunk's check has ended, but its threads may not have returned yet.
    check_wait(check);
    check->entry = entry;
    check->device = machine_entry_name(&check->run->machine->entries[entry]);
    check->rows = rows;
    program_spans(&pass->program, rows, check->theirs.spans);
    memcpy(check->theirs.memory, memory + layout->states, layout->temporaries - layout->states);
    memset(check->states, 0, pass->program.state_bytes);
    atomic_store(&check->next_row, 0);
    check->threads_left =
        (int)min_int64(threads, divide_up(check->rows.count, pass->check_layout.chunk_rows));
    check->compute_seconds = 0;
    check->status = STATUS_OK;
    pool_submit(check->run->pool, &check->task, check->threads_left);
}

void check_wait(struct check *check) {
    pool_wait(check->run->pool, &check->task);
}

void check_abandon(struct check *check) {
    atomic_store(&check->abandon, true);
}

void check_destroy(struct check *check) {
    check_wait(check);
    for (int i = 0; check->threads && i < check->pass->concurrency.checking_threads; i++) {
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
