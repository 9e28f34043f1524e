// Sweep slots let the small points of a sweep run side by side. A slot is a thread with a share of
// the machine, and runs one point at a time on one device. The slots own their threads and the
// partition of the machine.
#ifndef GPUBATCH_BATCH_POINTS_SWEEP_SLOTS_H
#define GPUBATCH_BATCH_POINTS_SWEEP_SLOTS_H

#include <pthread.h>

#include "base/threads/pool.h"
#include "machine/partition.h"

// A point is open while it waits for a slot, runs, or waits for its turn to be reported.
#define OPEN_POINTS_PER_SLOT 2
#define MAX_OPEN_POINTS (OPEN_POINTS_PER_SLOT * MAX_SWEEP_SLOTS)

// Starts zeroed, and then must not move.
struct sweep_slots {
    struct pool *pool; // has a thread for each slot; NULL if points run one at a time
    struct partition partition;
    struct settings settings;     // the command's, with one slot's share of the price
    pthread_mutex_t lock;         // guards the fields below
    int busy[MAX_DEVICE_ENTRIES]; // the number of points that run on each part of the machine
    int next;                     // the part whose turn it is, if several are equally busy
};

// Divides the machine for `points` points and starts the threads. If threads or memory do not
// suffice, `pool` stays NULL, which only costs time.
void sweep_slots_start(struct sweep_slots *slots, const struct machine *machine,
                       const struct settings *settings, size_t points);
// Ends the threads, if there are any. All their tasks must be done.
void sweep_slots_stop(struct sweep_slots *slots);

// Returns how many points may be open at once: 1 if there are no slots.
int sweep_slots_max_open_points(const struct sweep_slots *slots);

// Returns the part of the machine that runs the fewest points, and counts one more on it until it
// is released.
const struct machine *sweep_slots_take_machine(struct sweep_slots *slots);
void sweep_slots_release_machine(struct sweep_slots *slots, const struct machine *machine);

#endif
