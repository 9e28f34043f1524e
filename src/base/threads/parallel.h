// This is the program's one OpenMP loop, wrapped so that the thread sanitizer understands it.
#ifndef GPUBATCH_BASE_THREADS_PARALLEL_H
#define GPUBATCH_BASE_THREADS_PARALLEL_H

#include <stdint.h>

// Calls `run` for each index below `count`, index i on thread i % threads, and waits for all. If
// OpenMP grants fewer threads they take turns, so no call may wait for another to start. If the
// system refuses a thread, the process shuts down (shutdown.h) with STATUS_FAILED.
void parallel_for(int64_t count, int threads, void (*run)(const void *context, int64_t index),
                  const void *context);

#endif
