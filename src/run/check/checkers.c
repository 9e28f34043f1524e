#include "run/check/checkers.h"

#include <stdlib.h>

#include "base/system.h"
#include "run/check/check.h"

// A pass that moves less than this keeps the pool busy for a few milliseconds at most.
#define LITTLE_DATA_BYTES 0x1p26

struct checker {
    struct checkers *checkers;
    struct check *check; // created when the checker gets its first chunk
    bool busy, required; // guarded by the checkers' lock
};

struct checkers {
    const struct run_context *run;
    const struct pass *pass;
    pthread_mutex_t lock;
    pthread_cond_t one_is_free;
    int count;
    struct checker of[];
};

// The passes of a series are sampled as one pass is. Each is often a single chunk, so a check in
// every one of them would have one core redo all the work.
static bool is_passed_over(const struct run_context *run, const struct pass_program *program) {
    for (int i = 0; i < program->sink_count; i++) {
        const struct node *node = program->sinks[i].node;
        if (node->kind != NODE_ROUTINE || node->routine->series.length == 0)
            return false;
        struct routine_series series = node->routine->series;
        if (run->series_draw % (uint64_t)series.length == (uint64_t)series.position)
            return false;
    }
    return run->validation.mode == VALIDATE_AUTO;
}

struct checkers *checkers_create(const struct run_context *run, const struct pass *pass) {
    int count = is_passed_over(run, &pass->program) ? 0 : pass->concurrency.checks;
    struct checkers *checkers =
        calloc(1, sizeof *checkers + (size_t)count * sizeof(struct checker));
    if (!checkers)
        return NULL;
    checkers->run = run;
    checkers->pass = pass;
    pthread_mutex_init(&checkers->lock, NULL);
    checkers->count = count;
    pthread_cond_init(&checkers->one_is_free, NULL);
    for (int i = 0; i < count; i++)
        checkers->of[i].checkers = checkers;
    return checkers;
}

// The check of a worker's first chunk is required. With a share, so is that of one random chunk in
// every 1 / share, chosen early enough that the worker never falls behind its share.
static bool is_required(const struct run_context *run, struct sampling *sampling) {
    struct validation validation = run->validation;
    int64_t index = sampling->seen++;
    if (validation.mode == VALIDATE_AUTO)
        return index == 0 && run->machine->entries[sampling->entry].gpu;
    if (index < sampling->next_required)
        return false;
    double latest = fmin((double)++sampling->required / validation.share, 0x1p60);
    int64_t earliest = max_int64(index + 1, (int64_t)(latest - 1 / validation.share) + 1);
    int64_t choices = max_int64((int64_t)latest - earliest + 1, 1);
    sampling->next_required = earliest + (int64_t)(system_random_word() % (uint64_t)choices);
    return true;
}

enum check_need checkers_choose(const struct checkers *checkers, struct sampling *sampling) {
    const struct run_context *run = checkers->run;
    if (checkers->count == 0)
        return CHECK_NONE;
    if (is_required(run, sampling))
        return CHECK_REQUIRED;
    bool on_gpu = run->machine->entries[sampling->entry].gpu != NULL;
    return on_gpu && run->validation.mode == VALIDATE_AUTO ? CHECK_SPARE : CHECK_NONE;
}

// Returns how many threads a check gets, or 0. Where the pool also reads and writes, half of it
// stays free for that, and a spare check takes one thread: more would take memory bandwidth from
// the run.
static int threads_for(const struct checkers *checkers, bool required) {
    const struct run_context *run = checkers->run;
    const struct pass *pass = checkers->pass;
    bool moves_data = pass->layout.states > 0 || pass->layout.temporaries > pass->layout.results;
    int most = pass->concurrency.checking_threads;
    if (required)
        return pass->read_bytes + pass->result_bytes > LITTLE_DATA_BYTES && moves_data
                   ? (most + 1) / 2
                   : most;
    int idle = pool_idle_threads(run->pool);
    return moves_data ? idle > (run->machine->pool_threads + 1) / 2 : (int)min_int64(idle, most);
}

bool checkers_have_room(struct checkers *checkers) {
    bool one_is_free = false;
    pthread_mutex_lock(&checkers->lock);
    for (int i = 0; i < checkers->count; i++)
        one_is_free |= !checkers->of[i].busy;
    pthread_mutex_unlock(&checkers->lock);
    return one_is_free && threads_for(checkers, false) > 0;
}

static struct checker *take_checker(struct checkers *checkers, bool required) {
    struct checker *taken = NULL;
    pthread_mutex_lock(&checkers->lock);
    for (;;) {
        for (int i = 0; !taken && i < checkers->count; i++)
            taken = checkers->of[i].busy ? NULL : &checkers->of[i];
        if (taken || !required)
            break;
        pthread_cond_wait(&checkers->one_is_free, &checkers->lock);
    }
    if (taken) {
        taken->busy = true;
        taken->required = required;
    }
    pthread_mutex_unlock(&checkers->lock);
    return taken;
}

static void give_back(void *context) {
    struct checker *checker = context;
    pthread_mutex_lock(&checker->checkers->lock);
    checker->busy = false;
    pthread_cond_signal(&checker->checkers->one_is_free);
    pthread_mutex_unlock(&checker->checkers->lock);
}

enum status checkers_offer(struct checkers *checkers, int entry, enum check_need need,
                           struct span rows, const char *memory, struct error *error) {
    bool required = need == CHECK_REQUIRED;
    int threads = need == CHECK_NONE ? 0 : threads_for(checkers, required);
    struct checker *checker = threads > 0 ? take_checker(checkers, required) : NULL;
    if (!checker)
        return STATUS_OK;
    checker->check = checker->check
                         ? checker->check
                         : check_create(checkers->run, checkers->pass, give_back, checker);
    if (!checker->check) {
        give_back(checker);
        return fail_memory(error);
    }
    check_start(checker->check, entry, rows, memory, threads);
    return STATUS_OK;
}

void checkers_destroy(struct checkers *checkers) {
    if (!checkers)
        return;
    // The spare checks go on while a required one runs, which costs nothing. A cancelled run waits
    // too, since its checkpoint keeps the chunks.
    for (int i = 0; i < checkers->count && !atomic_load(&checkers->run->failure->spoiled); i++)
        if (checkers->of[i].check && checkers->of[i].required)
            check_wait(checkers->of[i].check);
    for (int i = 0; i < checkers->count; i++)
        if (checkers->of[i].check)
            check_abandon(checkers->of[i].check);
    for (int i = 0; i < checkers->count; i++)
        if (checkers->of[i].check)
            check_destroy(checkers->of[i].check);
    pthread_cond_destroy(&checkers->one_is_free);
    pthread_mutex_destroy(&checkers->lock);
    free(checkers);
}
