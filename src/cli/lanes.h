// The threads on which a sweep's small points run side by side, and the choice of each one's GPU.
#ifndef GPUBATCH_CLI_LANES_H
#define GPUBATCH_CLI_LANES_H

#include <pthread.h>

#include "base/threads/pool.h"
#include "machine/partition.h"

// Starts zeroed, and then must not move.
struct lanes {
    struct pool *pool; // with a thread for each lane; NULL if points run one at a time
    struct partition partition;
    struct settings settings; // with one lane's share of the price
    pthread_mutex_t lock;     // guards the rest
    int busy[MAX_DEVICE_ENTRIES];
    int next;
};

// Without the threads or the memory for lanes there are none, which only costs time.
void lanes_start(struct lanes *lanes, const struct machine *machine,
                 const struct settings *settings, size_t points);
// All tasks must be done.
void lanes_stop(struct lanes *lanes);

// The machine with the fewest runs; equals take turns.
const struct machine *lanes_take_machine(struct lanes *lanes);
void lanes_leave_machine(struct lanes *lanes, const struct machine *machine);

#endif
