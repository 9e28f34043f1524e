#include "base/threads/parallel.h"

#include <omp.h>
#include <pthread.h>

// The thread sanitizer does not see OpenMP's barriers, so each side of them passes through a lock.
static void pass_lock(void) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    pthread_mutex_unlock(&lock);
}

__attribute__((no_sanitize("thread"))) void
parallel_for(int64_t count, int threads, void (*run)(const void *context, int64_t index),
             const void *context) {
    omp_set_dynamic(0);
    pass_lock();
#pragma omp parallel for num_threads(threads) schedule(static, 1)
    for (int64_t index = 0; index < count; index++) {
        pass_lock();
        run(context, index);
        pass_lock();
    }
    pass_lock();
}
