// Affinity chooses the GPU that should run each of an epoch's chunks, so that data stay on the GPU
// that holds them. The queue may still give any chunk to any worker, so this only saves time.
#ifndef GPUBATCH_RUN_WORKERS_AFFINITY_H
#define GPUBATCH_RUN_WORKERS_AFFINITY_H

#include "run/epoch.h"

// Cuts the epoch's chunks into ranges for queue_start, each with its preferred GPU. Returns them,
// in `arena`, or NULL if memory runs out.
struct chunk_range *affinity_ranges(const struct epoch *epoch, const struct queue_worker workers[],
                                    int worker_count, struct arena *arena, int *range_count);

#endif
