#include "base/threads/pool.h"

#include <errno.h>
#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

enum {
    NO_NODE = -1
};

struct pool {
    pthread_mutex_t lock;
    pthread_cond_t has_work, task_done;
    struct task *first, *last;
    int unfinished_pieces;
    bool closing;
    cpu_set_t cores;
    int settled[MAX_NUMA_NODES]; // threads, by node
    int thread_count, most_threads;
    pthread_t threads[];
};

// Moves the calling thread from `home` to `node`, if that has a core for it and needs it more. A
// thread that finds no core there still does the work, from afar. Returns its home.
static int settle(struct pool *pool, int home, const struct numa_node *node) {
    cpu_set_t near;
    if (!node || node->id == home || !numa_near_cores(node, &pool->cores, &near))
        return home;
    int there = pool->settled[node->id];
    if (there >= CPU_COUNT(&near) || (home != NO_NODE && there + 1 >= pool->settled[home]) ||
        sched_setaffinity(0, sizeof near, &near) != 0)
        return home;
    if (home != NO_NODE)
        pool->settled[home]--;
    pool->settled[node->id]++;
    return node->id;
}

// Takes a piece of the first task that is not for another node, or else of the first task.
static struct task *take_piece(struct pool *pool, int home, int *piece) {
    struct task *task = pool->first, *before = NULL;
    for (; home != NO_NODE && task && task->node && task->node->id != home; task = task->next)
        before = task;
    if (!task) {
        task = pool->first;
        before = NULL;
    }
    *piece = task->started++;
    if (task->started == task->pieces) {
        *(before ? &before->next : &pool->first) = task->next;
        pool->last = pool->last == task ? before : pool->last;
    }
    return task;
}

static void *serve(void *argument) {
    struct pool *pool = argument;
    int home = NO_NODE, piece = 0;
    // A new thread has inherited the cores of whichever thread started it.
    sched_setaffinity(0, sizeof pool->cores, &pool->cores);
    pthread_mutex_lock(&pool->lock);
    while (!pool->closing) {
        if (!pool->first) {
            pthread_cond_wait(&pool->has_work, &pool->lock);
            continue;
        }
        home = settle(pool, home, pool->first->node);
        struct task *task = take_piece(pool, home, &piece);
        pthread_mutex_unlock(&pool->lock);
        task->run(task->context, piece);
        pthread_mutex_lock(&pool->lock);
        pool->unfinished_pieces--;
        if (++task->finished == task->pieces)
            pthread_cond_broadcast(&pool->task_done);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

// OMP_PROC_BIND binds the calling thread to one core, and the pool should have all of OpenMP's.
static void find_cores(cpu_set_t *cores) {
    sched_getaffinity(0, sizeof *cores, cores);
    for (int place = 0; place < omp_get_num_places(); place++) {
        int ids[CPU_SETSIZE], count = omp_get_place_num_procs(place);
        if (count > CPU_SETSIZE)
            return;
        omp_get_place_proc_ids(place, ids);
        for (int i = 0; i < count; i++)
            CPU_SET((size_t)ids[i], cores);
    }
}

// Starts one more thread. Returns 0, or the errno of the failure.
static int add_thread(struct pool *pool) {
    int cause = pthread_create(&pool->threads[pool->thread_count], NULL, serve, pool);
    pool->thread_count += cause == 0;
    return cause;
}

enum status pool_create(struct pool **created, int threads, struct error *error) {
    struct pool *pool = calloc(1, sizeof *pool + (size_t)threads * sizeof(pthread_t));
    *created = NULL;
    if (!pool)
        return fail_memory(error);
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->has_work, NULL);
    pthread_cond_init(&pool->task_done, NULL);
    pool->most_threads = threads;
    find_cores(&pool->cores);
    int cause = add_thread(pool);
    if (cause != 0) {
        pool_destroy(pool);
        errno = cause;
        return fail_system(error, STATUS_FAILED, "cannot start a thread");
    }
    *created = pool;
    return STATUS_OK;
}

void pool_destroy(struct pool *pool) {
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->has_work);
    pthread_mutex_unlock(&pool->lock);
    for (int i = 0; i < pool->thread_count; i++)
        pthread_join(pool->threads[i], NULL);
    pthread_cond_destroy(&pool->task_done);
    pthread_cond_destroy(&pool->has_work);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

void pool_submit(struct pool *pool, struct task *task, int pieces) {
    if (!pool || pieces == 0) {
        for (int piece = 0; piece < pieces; piece++)
            task->run(task->context, piece);
        return;
    }
    pthread_mutex_lock(&pool->lock);
    task->pieces = pieces;
    task->started = task->finished = 0;
    task->next = NULL;
    *(pool->first ? &pool->last->next : &pool->first) = task;
    pool->last = task;
    pool->unfinished_pieces += pieces;
    // If the system gives no more threads, those that there are do the work.
    while (pool->thread_count < pool->most_threads && pool->thread_count < pool->unfinished_pieces)
        if (add_thread(pool) != 0)
            pool->most_threads = pool->thread_count;
    if (pieces == 1)
        pthread_cond_signal(&pool->has_work);
    else
        pthread_cond_broadcast(&pool->has_work);
    pthread_mutex_unlock(&pool->lock);
}

bool pool_is_done(struct pool *pool, const struct task *task) {
    if (!pool)
        return true;
    pthread_mutex_lock(&pool->lock);
    bool done = task->finished == task->pieces;
    pthread_mutex_unlock(&pool->lock);
    return done;
}

void pool_wait(struct pool *pool, const struct task *task) {
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    while (task->finished < task->pieces)
        pthread_cond_wait(&pool->task_done, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

int pool_idle_threads(struct pool *pool) {
    pthread_mutex_lock(&pool->lock);
    int idle = pool->most_threads - pool->unfinished_pieces;
    pthread_mutex_unlock(&pool->lock);
    return idle > 0 ? idle : 0;
}
