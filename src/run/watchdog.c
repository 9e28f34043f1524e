#include "run/watchdog.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/threads/interrupt.h"
#include "machine/ranks.h"

// A run that is ending anyway waits no longer than this for a GPU.
#define WINDING_DOWN_SECONDS 10.0

struct watchdog {
    struct watchdog_setup setup;
    pthread_t thread;
    pthread_mutex_t lock; // guards `stopped`
    pthread_cond_t stopping;
    bool stopped;
    // For each entry, the number of starts and ends of calls. It is odd during a call.
    _Atomic uint64_t edges[WATCHDOG_ALL_GPUS + 1];
};

// Sleeps for `seconds`. Returns false, at once, if the watchdog is stopped.
static bool rest(struct watchdog *watchdog, double seconds) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    long nanoseconds = until.tv_nsec + (long)(seconds * 1e9);
    until = (struct timespec){until.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
    pthread_mutex_lock(&watchdog->lock);
    while (!watchdog->stopped &&
           pthread_cond_timedwait(&watchdog->stopping, &watchdog->lock, &until) != ETIMEDOUT)
        continue;
    bool stopped = watchdog->stopped;
    pthread_mutex_unlock(&watchdog->lock);
    return !stopped;
}

// A signal that came before the hang was noticed remains the run's error.
static void give_up(const struct watchdog_setup *setup, const struct error *error) {
    failure_poll(setup->failure);
    failure_report(setup->failure, error);
    setup->abandon(setup->context);
}

static struct error describe_hang(const struct machine *machine, int entry, double seconds) {
    struct error error = {0};
    struct label place = {"CUDA"};
    if (entry != WATCHDOG_ALL_GPUS) {
        place = label_format("device %s", machine_entry_name(&machine->entries[entry]).text);
        memcpy(error.gpu_uuid, machine->entries[entry].gpu->uuid, sizeof error.gpu_uuid);
    }
    fail_because(&error, CAUSE_GPU_HANG, "%s: hung: no answer for %g s (--gpu-timeout)", place.text,
                 seconds);
    return error;
}

// The thread adds up its sleeps instead of reading a clock, so that a process that was suspended is
// not taken for a hang.
static void *watch(void *context) {
    struct watchdog *watchdog = context;
    const struct watchdog_setup *setup = &watchdog->setup;
    double timeout = setup->timeout, period = fmin(timeout / 4, 0.5);
    uint64_t seen[COUNT_OF(watchdog->edges)] = {0};
    double silent[COUNT_OF(watchdog->edges)] = {0};
    while (rest(watchdog, period)) {
        struct error error = {0};
        if (setup->hears_ranks && ranks_poll_alarm(&error))
            give_up(setup, &error);
        bool is_ending = interrupt_is_requested() || atomic_load(&setup->failure->cancelled);
        double limit = is_ending ? fmin(timeout, WINDING_DOWN_SECONDS) : timeout;
        for (int i = 0; i < (int)COUNT_OF(seen); i++) {
            uint64_t edges = atomic_load(&watchdog->edges[i]);
            silent[i] = edges % 2 && edges == seen[i] ? silent[i] + period : 0;
            seen[i] = edges;
            if (silent[i] >= limit) {
                error = describe_hang(setup->machine, i, limit);
                give_up(setup, &error);
            }
        }
    }
    return NULL;
}

static void watchdog_free(struct watchdog *watchdog) {
    pthread_cond_destroy(&watchdog->stopping);
    pthread_mutex_destroy(&watchdog->lock);
    free(watchdog);
}

enum status watchdog_start(struct watchdog **started, struct watchdog_setup setup,
                           struct error *error) {
    struct watchdog *watchdog = calloc(1, sizeof *watchdog);
    if (!watchdog)
        return fail_memory(error);
    watchdog->setup = setup;
    pthread_mutex_init(&watchdog->lock, NULL);
    pthread_cond_init(&watchdog->stopping, NULL);
    errno = pthread_create(&watchdog->thread, NULL, watch, watchdog);
    if (errno == 0) {
        *started = watchdog;
        return STATUS_OK;
    }
    fail_system(error, STATUS_FAILED, "cannot start a thread");
    watchdog_free(watchdog);
    return error->status;
}

void watchdog_stop(struct watchdog *watchdog) {
    if (!watchdog)
        return;
    pthread_mutex_lock(&watchdog->lock);
    watchdog->stopped = true;
    pthread_cond_signal(&watchdog->stopping);
    pthread_mutex_unlock(&watchdog->lock);
    pthread_join(watchdog->thread, NULL);
    watchdog_free(watchdog);
}

void watchdog_note_call(struct watchdog *watchdog, int entry) {
    if (watchdog)
        atomic_fetch_add(&watchdog->edges[entry], 1);
}
