// The one queue from which a pass's workers claim chunks. Its caller does the locking.
//
// Each worker's first chunk is drawn at random, so that checking it checks another part of the data
// in every run, and does so while the rest of the pass runs. The others go out in order,
// unless they have a preferred_gpu: the GPU that should run them. A worker then takes its
// preferred_gpu's chunks first, then those without a preferred_gpu, and only then another's.
#ifndef GPUBATCH_RUN_QUEUE_H
#define GPUBATCH_RUN_QUEUE_H

#include <stdbool.h>
#include <stdint.h>

enum {
    NO_CHUNK = -1,
    ANY_GPU = -1,
};

// The chunks from `first` up to, not including, `end`.
struct chunk_range {
    int64_t first, end;
    int preferred_gpu;
};

struct queue_worker {
    int preferred_gpu;
    int64_t first_chunk, claimed, finished;
    struct chunk_range range; // what it goes on with, unless others take that
    bool own_are_taken;       // none of its preferred_gpu's chunks is left anywhere
    bool retired;
};

struct queue {
    struct queue_worker *workers; // borrowed
    int worker_count;
    struct chunk_range *ranges; // borrowed, and emptied as chunks go out
    int range_count, next_for_any;
    int64_t chunks, finished;
    bool closed; // then only first chunks go out
};

// For no more workers than chunks, each zeroed but for its preferred_gpu. The ranges follow each
// other from chunk 0 to the last.
void queue_start(struct queue *queue, struct queue_worker workers[], int worker_count,
                 struct chunk_range ranges[], int range_count, uint64_t random);

// NO_CHUNK if none is left, or if the others would finish the rest sooner without this worker.
// One that gets NO_CHUNK with all its chunks finished must not ask again.
int64_t queue_claim(struct queue *queue, int index);
void queue_finish(struct queue *queue, int index);

#endif
