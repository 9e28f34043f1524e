// The threads on which a sweep's small points run side by side, and the choice of each one's GPU.
#ifndef GPUBATCH_BATCH_POINTS_SWEEP_SLOTS_H
#define GPUBATCH_BATCH_POINTS_SWEEP_SLOTS_H

#include <pthread.h>

#include "base/threads/pool.h"
#include "machine/partition.h"

// Starts zeroed, and then must not move.
struct sweep_slots {
    struct pool *pool; // with a thread for each lane; NULL if points run one at a time
    struct partition partition;
    struct settings settings; // with one lane's share of the price
    pthread_mutex_t lock;     // guards the rest
    int busy[MAX_DEVICE_ENTRIES];
    int next;
};

// Without the threads or the memory for lanes there are none, which only costs time.
void sweep_slots_start(struct sweep_slots *slots, const struct machine *machine,
                       const struct settings *settings, size_t points);
// All tasks must be done.
void sweep_slots_stop(struct sweep_slots *slots);

// The machine with the fewest runs; equals take turns.
const struct machine *sweep_slots_take_machine(struct sweep_slots *slots);
void sweep_slots_release_machine(struct sweep_slots *slots, const struct machine *machine);

#endif
