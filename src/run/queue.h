// The queue hands an epoch's chunks to its workers. Its caller does the locking.
//
// Each worker's first chunk is drawn at random. That chunk is always checked, so every run checks
// another part of the data, and does so while the rest of the pass runs. The other chunks go out in
// order, unless they prefer a GPU. A worker takes the chunks that prefer its own GPU first, then
// those that any may run, and only then another GPU's.
#ifndef GPUBATCH_RUN_QUEUE_H
#define GPUBATCH_RUN_QUEUE_H

#include <stdbool.h>
#include <stdint.h>

enum {
    NO_CHUNK = -1,
    ANY_GPU = -1,
};

// A range is the chunks from `first` up to, but not including, `end`.
struct chunk_range {
    int64_t first, end;
    int preferred_gpu; // an ordinal, or ANY_GPU
};

struct queue_worker {
    int preferred_gpu; // the ordinal of the worker's GPU, or ANY_GPU for a CPU worker
    int64_t first_chunk;
    int64_t claimed, finished; // counts of chunks
    struct chunk_range range;  // the chunks that it goes on with, unless others take them
    bool own_are_taken;        // no chunk that prefers its GPU is left anywhere
    bool retired;              // it has finished all its chunks, and gets no more
};

struct queue {
    struct queue_worker *workers; // borrowed
    int worker_count;
    struct chunk_range *ranges; // borrowed, and emptied as chunks go out
    int range_count;
    int next_for_any; // no range before this one has chunks left that any worker may run
    int64_t chunks, finished;
    bool closed; // from now on only the workers' first chunks go out
};

// Starts a queue. There must be no more workers than chunks, each zeroed but for its GPU. The
// ranges must follow each other from chunk 0 to the last.
void queue_start(struct queue *queue, struct queue_worker workers[], int worker_count,
                 struct chunk_range ranges[], int range_count, uint64_t random);

// Returns the next chunk of the worker `index`. Returns NO_CHUNK if none is left, or if the others
// would finish the rest sooner without this worker. A worker that is then retired must not ask
// again.
int64_t queue_claim(struct queue *queue, int index);
// Notes that the worker has finished one of its chunks.
void queue_finish(struct queue *queue, int index);

#endif
