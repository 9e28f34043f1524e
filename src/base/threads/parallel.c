#include "base/threads/parallel.h"

#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/threads/shutdown.h"

// The thread sanitizer does not see OpenMP's barriers, so each side of them passes through a lock.
static void pass_lock(void) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    pthread_mutex_unlock(&lock);
}

// The size of the team that this thread is starting, or 0.
static _Thread_local int starting;

// libgomp calls exit(1) if it cannot start a thread, and has no other way to say so. This handler
// turns that into a shutdown.
static void catch_exit(void) {
    if (!starting)
        return;
    // Another thread may be on its way to exit too, and each handler runs only once.
    atexit(catch_exit);
    struct error error = {0};
    fail(&error, STATUS_FAILED,
         "cannot start %d threads: give fewer with --threads, or raise the limit on processes "
         "(ulimit -u, pids.max) or on memory (ulimit -v)",
         starting);
    shutdown_now(&error);
}

// Handlers run newest first. One for each larger team puts catch_exit before those of the libraries
// that were loaded meanwhile, which other threads may still be using.
static void expect_exit(int threads) {
    static atomic_int largest = 1;
    if (threads > atomic_load(&largest)) {
        atomic_store(&largest, threads);
        atexit(catch_exit);
    }
    starting = threads;
}

__attribute__((no_sanitize("thread"))) void
parallel_for(int64_t count, int threads, void (*run)(const void *context, int64_t index),
             const void *context) {
    omp_set_dynamic(0);
    expect_exit(threads);
    pass_lock();
#pragma omp parallel for num_threads(threads) schedule(static, 1)
    for (int64_t index = 0; index < count; index++) {
        starting = 0;
        pass_lock();
        run(context, index);
        pass_lock();
    }
    starting = 0;
    pass_lock();
}
