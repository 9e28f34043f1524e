// Which GPU should run which of an epoch's chunks, so that data stay where they are. The queue may
// still give any chunk to any worker, so this only saves time.
#ifndef GPUBATCH_RUN_AFFINITY_H
#define GPUBATCH_RUN_AFFINITY_H

#include "run/execution.h"

// The ranges for queue_start. A worker's preferred_gpu is its GPU's ordinal. NULL if memory runs
// out.
struct chunk_range *affinity_ranges(const struct execution *execution,
                                    const struct queue_worker workers[], int worker_count,
                                    int64_t chunks, struct arena *arena, int *range_count);

#endif
