// A pool is the threads that read, write, check and compile, on one first-in first-out queue. Where
// tasks name NUMA nodes, threads settle on those, and then take their own node's tasks first.
#ifndef GPUBATCH_BASE_THREADS_POOL_H
#define GPUBATCH_BASE_THREADS_POOL_H

#include "base/error.h"
#include "base/threads/numa.h"

// A task is work in pieces. Its owner sets the first three fields, zeroes the rest, and keeps it in
// place until it is done.
struct task {
    // This is called once for each piece, on several threads at once.
    void (*run)(void *context, int piece);
    void *context;
    const struct numa_node *node; // the node that has the task's memory, or NULL
    // The pool owns the rest.
    int pieces, started, finished;
    struct task *next;
};

struct pool;

// Creates a pool of at most `threads`. They start as there is work for them, so a tiny run pays for
// few.
enum status pool_create(struct pool **created, int threads, struct error *error);
// Ends the threads and frees the pool. All tasks must be done.
void pool_destroy(struct pool *pool);

// These three take a NULL pool too: the task then runs at once, on the calling thread.
void pool_submit(struct pool *pool, struct task *task, int pieces);
bool pool_is_done(struct pool *pool, const struct task *task);
void pool_wait(struct pool *pool, const struct task *task);

// Returns how many more pieces could start at once.
int pool_idle_threads(struct pool *pool);

#endif
