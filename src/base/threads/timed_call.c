#include "base/threads/timed_call.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/threads/interrupt.h"

#define TICK_SECONDS 0.1
#define INTERRUPTED_SECONDS 2.0

struct work {
    void (*function)(void *data);
    max_align_t data[];
};

static void *do_work(void *context) {
    struct work *work = context;
    work->function(work->data);
    return NULL;
}

static bool ends_within_a_tick(pthread_t thread) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    long nanoseconds = until.tv_nsec + (long)(TICK_SECONDS * 1e9);
    until = (struct timespec){until.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
    return pthread_timedjoin_np(thread, NULL, &until) == 0;
}

// Counts ticks instead of reading a clock, so that time spent suspended does not count.
static bool ends_in_time(pthread_t thread, double seconds) {
    for (double waited = 0, interrupted = 0; !ends_within_a_tick(thread);) {
        waited += TICK_SECONDS;
        interrupted += interrupt_is_requested() ? TICK_SECONDS : 0;
        if ((seconds > 0 && waited >= seconds) || interrupted >= INTERRUPTED_SECONDS)
            return false;
    }
    return true;
}

enum status timed_call_make(struct timed_call call, bool *returned, struct error *error) {
    struct work *work = malloc(sizeof *work + call.size);
    if (!work)
        return fail_memory(error);
    work->function = call.function;
    memcpy(work->data, call.data, call.size);
    pthread_t thread;
    errno = pthread_create(&thread, NULL, do_work, work);
    if (errno != 0) {
        fail_system(error, STATUS_FAILED, "cannot start a thread");
        free(work);
        return error->status;
    }
    *returned = ends_in_time(thread, call.seconds);
    if (!*returned) {
        pthread_detach(thread);
        return interrupt_check(error);
    }
    memcpy(call.data, work->data, call.size);
    free(work);
    return STATUS_OK;
}
