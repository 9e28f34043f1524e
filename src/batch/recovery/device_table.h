// The device table lists the devices with which a command began, on all its ranks, and says which
// of them it still uses. It is plain bytes, which pass from process to process and from rank to
// rank.
#ifndef GPUBATCH_BATCH_RECOVERY_DEVICE_TABLE_H
#define GPUBATCH_BATCH_RECOVERY_DEVICE_TABLE_H

#include "device/visibility.h"
#include "machine/machine.h"

#define MAX_TABLE_DEVICES 8192
#define DEVICE_TABLE_CPU (-1)

enum health {
    HEALTH_SOUND,
    HEALTH_SUSPECT, // it has failed its probe, and that has yet to be judged
    HEALTH_DROPPED,
    HEALTH_TOO_FULL, // it is dropped until the current job file ends
};

struct device_table_entry {
    int rank;
    struct gpu_identity gpu; // its number is DEVICE_TABLE_CPU for the rank's CPU
    enum health health;
    bool held_back;  // a retry (retry.h) does without it
    bool is_full;    // it failed its last probe only for lack of memory
    char cause[512]; // why it is not sound
};

// The entries are in the order of their ranks. A device table starts zeroed.
struct device_table {
    int count;
    struct device_table_entry entries[MAX_TABLE_DEVICES];
};

// Fills an empty device table with the devices of this rank's machine, each once.
void device_table_fill(struct device_table *table, const struct machine *machine);

static inline bool device_table_is_sound_gpu(const struct device_table_entry *entry) {
    return entry->health == HEALTH_SOUND && entry->gpu.number != DEVICE_TABLE_CPU;
}

static inline bool device_table_is_in_use(const struct device_table_entry *entry) {
    return entry->health == HEALTH_SOUND && !entry->held_back;
}

// Counts the entries with this health, CPUs included.
int device_table_count(const struct device_table *table, enum health health);
// Gives all entries that have the health `from` the health `to`.
void device_table_change(struct device_table *table, enum health from, enum health to);

// This is a device table as one process's settings have it. The settings point into it.
struct device_table_view {
    struct exclusions exclusions;
    char devices[MAX_DEVICE_ENTRIES * sizeof "cpu"];
    bool idle_ranks[MAX_TABLE_DEVICES];
};

// Hides from CUDA all GPUs but those that this rank is to use, and changes the settings to match.
// Does nothing for an empty device table. `view` starts zeroed. Call this before CUDA starts.
enum status device_table_apply(const struct device_table *table, struct device_table_view *view,
                               struct settings *settings, struct error *error);

#endif
