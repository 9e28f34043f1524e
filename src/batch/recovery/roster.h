// The roster lists the devices with which a command began, on all its ranks, and says which of them
// it still uses. It is plain bytes, which pass from process to process and from rank to rank.
#ifndef GPUBATCH_BATCH_RECOVERY_ROSTER_H
#define GPUBATCH_BATCH_RECOVERY_ROSTER_H

#include "device/visibility.h"
#include "machine/machine.h"

#define MAX_ROSTER 8192
#define ROSTER_CPU (-1)

enum standing {
    STANDING_SOUND,
    STANDING_SUSPECT, // it has failed its probe, and that has yet to be judged
    STANDING_DROPPED,
    STANDING_TOO_FULL, // it is dropped until the current job file ends
};

struct roster_entry {
    int rank;
    struct gpu_identity gpu; // its number is ROSTER_CPU for the rank's CPU
    enum standing standing;
    bool held_back;  // a trial (trial.h) does without it
    bool is_full;    // it failed its last probe only for lack of memory
    char cause[512]; // why it is not sound
};

// The entries are in the order of their ranks. A roster starts zeroed.
struct roster {
    int count;
    struct roster_entry entries[MAX_ROSTER];
};

// Fills an empty roster with the devices of this rank's machine, each once.
void roster_fill(struct roster *roster, const struct machine *machine);

static inline bool roster_is_sound_gpu(const struct roster_entry *entry) {
    return entry->standing == STANDING_SOUND && entry->gpu.number != ROSTER_CPU;
}

static inline bool roster_is_in_use(const struct roster_entry *entry) {
    return entry->standing == STANDING_SOUND && !entry->held_back;
}

// Counts the entries with this standing, CPUs included.
int roster_count(const struct roster *roster, enum standing standing);
// Gives all entries that have the standing `from` the standing `to`.
void roster_change(struct roster *roster, enum standing from, enum standing to);

// This is a roster as one process's settings have it. The settings point into it.
struct roster_view {
    struct exclusions exclusions;
    char devices[MAX_DEVICE_ENTRIES * sizeof "cpu"];
    bool idle_ranks[MAX_ROSTER];
};

// Hides from CUDA all GPUs but those that this rank is to use, and changes the settings to match.
// Does nothing for an empty roster. `view` starts zeroed. Call this before CUDA starts.
enum status roster_apply(const struct roster *roster, struct roster_view *view,
                         struct settings *settings, struct error *error);

#endif
