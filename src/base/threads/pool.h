// The threads that read, write, check and compile, on one first-in first-out queue. Where
// tasks name NUMA nodes, threads settle on those, and then take their own node's tasks first.
#ifndef GPUBATCH_BASE_THREADS_POOL_H
#define GPUBATCH_BASE_THREADS_POOL_H

#include "base/error.h"
#include "base/threads/numa.h"

// Set the first three, and zero the rest. Its owner keeps it in place until it is done.
struct task {
    // Called once for each piece, on several threads at once.
    void (*run)(void *context, int piece);
    void *context;
    const struct numa_node *node; // that has its memory, or NULL
    // The pool's.
    int pieces, started, finished;
    struct task *next;
};

struct pool;

// Threads start as there is work for them, so a tiny run pays for few.
enum status pool_create(struct pool **created, int threads, struct error *error);
// All tasks must be done.
void pool_destroy(struct pool *pool);

// These three take a NULL pool too: the task then runs at once, on the calling thread.
void pool_submit(struct pool *pool, struct task *task, int pieces);
bool pool_is_done(struct pool *pool, const struct task *task);
void pool_wait(struct pool *pool, const struct task *task);

int pool_idle_threads(struct pool *pool);

#endif
