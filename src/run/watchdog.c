#include "run/watchdog.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>

// A run that is ending anyway waits no longer than this for a GPU.
#define WINDING_DOWN_SECONDS 10.0

struct watchdog {
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t stopping;
    bool stopped;
    // By entry. It counts the starts and ends of calls, so it is odd during one.
    _Atomic uint64_t edges[MAX_DEVICE_ENTRIES];
};

// False once it is stopped.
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

static void give_up(struct execution *execution, int entry, double seconds) {
    struct error error = {0};
    fail_because(&error, CAUSE_GPU_HANG, "device %s: hung: no answer for %g s (--gpu-timeout)",
                 machine_entry_name(&execution->machine->entries[entry]).text, seconds);
    execution_report_fault(execution, entry, &error);
    execution_abandon(execution);
}

// It adds up its rests rather than read a clock, so a suspended process is not taken for a hang.
static void *watch(void *context) {
    struct execution *execution = context;
    struct watchdog *watchdog = execution->watchdog;
    double timeout = execution->request->gpu_timeout, period = fmin(timeout / 4, 0.5);
    uint64_t seen[MAX_DEVICE_ENTRIES] = {0};
    double silent[MAX_DEVICE_ENTRIES] = {0};
    while (rest(watchdog, period)) {
        double limit =
            execution_is_cancelled(execution) ? fmin(timeout, WINDING_DOWN_SECONDS) : timeout;
        for (int i = 0; i < execution->machine->entry_count; i++) {
            uint64_t edges = atomic_load(&watchdog->edges[i]);
            silent[i] = edges % 2 && edges == seen[i] ? silent[i] + period : 0;
            seen[i] = edges;
            if (silent[i] >= limit)
                give_up(execution, i, limit);
        }
    }
    return NULL;
}

static void watchdog_free(struct execution *execution) {
    pthread_cond_destroy(&execution->watchdog->stopping);
    pthread_mutex_destroy(&execution->watchdog->lock);
    free(execution->watchdog);
    execution->watchdog = NULL;
}

enum status watchdog_start(struct execution *execution, struct error *error) {
    const struct run_request *request = execution->request;
    if (!request->abandon || request->gpu_timeout <= 0 ||
        execution->machine->limits.concurrency.gpus == 0)
        return STATUS_OK;
    struct watchdog *watchdog = execution->watchdog = calloc(1, sizeof *watchdog);
    if (!watchdog)
        return fail_memory(error);
    pthread_mutex_init(&watchdog->lock, NULL);
    pthread_cond_init(&watchdog->stopping, NULL);
    errno = pthread_create(&watchdog->thread, NULL, watch, execution);
    if (errno == 0)
        return STATUS_OK;
    fail_system(error, STATUS_FAILED, "cannot start a thread");
    watchdog_free(execution);
    return error->status;
}

void watchdog_stop(struct execution *execution) {
    struct watchdog *watchdog = execution->watchdog;
    if (!watchdog)
        return;
    pthread_mutex_lock(&watchdog->lock);
    watchdog->stopped = true;
    pthread_cond_signal(&watchdog->stopping);
    pthread_mutex_unlock(&watchdog->lock);
    pthread_join(watchdog->thread, NULL);
    watchdog_free(execution);
}

void watchdog_note_call(struct watchdog *watchdog, int entry) {
    if (watchdog)
        atomic_fetch_add(&watchdog->edges[entry], 1);
}
