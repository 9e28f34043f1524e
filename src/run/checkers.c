#include "run/checkers.h"

#include <stdlib.h>

#include "base/system.h"
#include "device/cpu.h"
#include "run/compare.h"

struct checker {
    struct checkers *checkers;
    struct task task;
    bool busy, required; // guarded by the execution's lock
    atomic_bool abandon;
    int entry;
    // These four are made for its first chunk.
    struct device *cpu;
    char *memory, *theirs;
    struct span *spans;
};

struct checkers {
    struct execution *execution;
    pthread_cond_t one_is_free;
    int count;
    struct checker of[];
};

static enum status review_user_output(void *context, const struct launch *launch,
                                      struct error *error) {
    struct checker *checker = context;
    const struct execution *execution = checker->checkers->execution;
    return compare_user_output(execution->pass, launch, checker->spans, checker->theirs,
                               checker->memory + execution->pass->layout.states,
                               entry_name(&execution->machine->entries[checker->entry]).text,
                               error);
}

static enum status recompute(struct checker *checker, struct device_times *times,
                             struct error *error) {
    const struct pass *pass = checker->checkers->execution->pass;
    int pieces = count_input_pieces(pass, checker->spans);
    for (int piece = 0; piece < pieces && !atomic_load(&checker->abandon); piece++)
        TRY(read_input_piece(pass, checker->spans, piece, checker->memory, error));
    TRY(checker->cpu->type->submit(checker->cpu, 0, checker->spans, error));
    return checker->cpu->type->wait(checker->cpu, 0, times, error);
}

static void give_back(struct checker *checker) {
    pthread_mutex_lock(&checker->checkers->execution->lock);
    checker->busy = false;
    pthread_cond_signal(&checker->checkers->one_is_free);
    pthread_mutex_unlock(&checker->checkers->execution->lock);
}

static void check(void *context, int piece) {
    (void)piece;
    struct checker *checker = context;
    struct execution *execution = checker->checkers->execution;
    const struct pass *pass = execution->pass;
    struct error error = {0};
    struct device_times times = {0};
    double start = clock_seconds();
    bool compared =
        recompute(checker, &times, &error) == STATUS_OK && !atomic_load(&checker->abandon);
    if (compared)
        compare_chunk(pass, checker->spans, checker->theirs, checker->memory + pass->layout.states,
                      entry_name(&execution->machine->entries[checker->entry]).text, &error);
    compared |= error.status == STATUS_MISMATCH;
    execution_report(execution, &error);
    execution_time(execution, STAGE_VALIDATE, start);
    pthread_mutex_lock(&execution->lock);
    execution->outcome->entries[checker->entry].checked += compared;
    execution->outcome->entries[checker->entry].check_seconds += compared ? times.compute : 0;
    pthread_mutex_unlock(&execution->lock);
    give_back(checker);
}

struct checkers *checkers_create(struct execution *execution) {
    int count = execution->pass->concurrency.checkers;
    struct checkers *checkers =
        calloc(1, sizeof *checkers + (size_t)count * sizeof(struct checker));
    if (!checkers)
        return NULL;
    checkers->execution = execution;
    checkers->count = count;
    pthread_cond_init(&checkers->one_is_free, NULL);
    for (int i = 0; i < count; i++) {
        checkers->of[i].checkers = checkers;
        checkers->of[i].task = (struct task){.run = check, .context = &checkers->of[i]};
    }
    return checkers;
}

static enum status equip(struct checker *checker, struct error *error) {
    const struct execution *execution = checker->checkers->execution;
    const struct pass *pass = execution->pass;
    if (checker->cpu)
        return checker->memory ? STATUS_OK : fail_memory(error);
    checker->cpu = cpu_device_create(&checker->abandon);
    checker->theirs = allocate_pages(pass->layout.temporaries - pass->layout.states);
    checker->spans = calloc((size_t)pass->window_count, sizeof *checker->spans);
    if (!checker->cpu || !checker->theirs || !checker->spans)
        return fail_memory(error);
    cpu_device_set_review(checker->cpu, review_user_output, checker);
    TRY(checker->cpu->type->begin_pass(checker->cpu, pass, execution->wholes, error));
    return checker->cpu->type->open_slot(checker->cpu, 0, &checker->memory, error);
}

// A worker's first chunk is required. For a share, so is one at random from each run of 1 / share
// chunks, early enough that the worker is never behind its share.
static bool is_required(const struct execution *execution, struct sampling *sampling) {
    struct validation validation = execution->validation;
    int64_t index = sampling->seen++;
    if (validation.mode == VALIDATE_AUTO)
        return index == 0 && execution->machine->entries[sampling->entry].gpu;
    if (index < sampling->next_required)
        return false;
    double latest = fmin((double)++sampling->required / validation.share, 0x1p60);
    int64_t earliest = max_int64(index + 1, (int64_t)(latest - 1 / validation.share) + 1);
    int64_t choices = max_int64((int64_t)latest - earliest + 1, 1);
    sampling->next_required = earliest + (int64_t)(unpredictable_word() % (uint64_t)choices);
    return true;
}

// Where the pool also reads and writes, half of it stays free for that.
static bool has_idle_core(const struct execution *execution) {
    const struct pass *pass = execution->pass;
    bool moves_data = pass->layout.states > 0 || pass->layout.temporaries > pass->layout.results;
    int reserved = moves_data ? (execution->machine->pool_threads + 1) / 2 : 0;
    return pool_idle_threads(execution->pool) > reserved;
}

static struct checker *take_checker(struct checkers *checkers, bool required) {
    struct checker *taken = NULL;
    pthread_mutex_lock(&checkers->execution->lock);
    for (;;) {
        for (int i = 0; !taken && i < checkers->count; i++)
            taken = checkers->of[i].busy ? NULL : &checkers->of[i];
        if (taken || !required)
            break;
        pthread_cond_wait(&checkers->one_is_free, &checkers->execution->lock);
    }
    if (taken) {
        taken->busy = true;
        taken->required = required;
    }
    pthread_mutex_unlock(&checkers->execution->lock);
    return taken;
}

void checkers_offer(struct checkers *checkers, struct sampling *sampling, int64_t chunk,
                    const char *memory) {
    struct execution *execution = checkers->execution;
    if (checkers->count == 0)
        return;
    bool required = is_required(execution, sampling);
    bool spare = !required && execution->validation.mode == VALIDATE_AUTO &&
                 execution->machine->entries[sampling->entry].gpu && has_idle_core(execution);
    struct checker *checker = required || spare ? take_checker(checkers, required) : NULL;
    if (!checker)
        return;
    // Its last check has given it back, but may not have returned yet.
    pool_wait(execution->pool, &checker->task);
    struct error error = {0};
    if (equip(checker, &error) != STATUS_OK) {
        execution_report(execution, &error);
        give_back(checker);
        return;
    }
    const struct chunk_layout *layout = &execution->pass->layout;
    memcpy(checker->theirs, memory + layout->states, layout->temporaries - layout->states);
    pass_spans(execution->pass, chunk, checker->spans);
    checker->entry = sampling->entry;
    pool_submit(execution->pool, &checker->task, 1);
}

void checkers_destroy(struct checkers *checkers) {
    if (!checkers)
        return;
    struct execution *execution = checkers->execution;
    // While a required check runs, the others cost nothing.
    for (int i = 0; i < checkers->count && !execution_is_cancelled(execution); i++)
        if (checkers->of[i].required)
            pool_wait(execution->pool, &checkers->of[i].task);
    for (int i = 0; i < checkers->count; i++)
        atomic_store(&checkers->of[i].abandon, true);
    for (int i = 0; i < checkers->count; i++) {
        struct checker *checker = &checkers->of[i];
        pool_wait(execution->pool, &checker->task);
        if (checker->cpu) {
            struct error cannot_fail = {0};
            checker->cpu->type->end_pass(checker->cpu, &cannot_fail);
            checker->cpu->type->destroy(checker->cpu);
        }
        free(checker->theirs);
        free(checker->spans);
    }
    pthread_cond_destroy(&checkers->one_is_free);
    free(checkers);
}
