// The watchdog is a thread that notices a GPU that has stopped answering. A hung kernel cannot be
// cancelled and its worker never returns, so all that the watchdog can do is to end the process.
#ifndef GPUBATCH_RUN_WATCHDOG_H
#define GPUBATCH_RUN_WATCHDOG_H

#include "machine/machine.h"
#include "run/failure.h"

// This stands in for an entry of the machine in a call that may wait for any GPU.
#define WATCHDOG_ALL_GPUS MAX_DEVICE_ENTRIES

struct watchdog;

// All that this points to must outlive the watchdog.
struct watchdog_setup {
    const struct machine *machine;
    struct failure *failure; // a hang is reported here first
    double timeout;          // seconds that one call to a GPU may take
    bool hears_ranks;        // another rank's alarm counts as a hang too
    // This is called on the watchdog's thread after a hang, and must end the process.
    void (*abandon)(void *context);
    void *context;
};

enum status watchdog_start(struct watchdog **started, struct watchdog_setup setup,
                           struct error *error);
// Stops and frees the watchdog. This and the next do nothing for NULL.
void watchdog_stop(struct watchdog *watchdog);
// Marks the start or the end of a call to the GPU of the machine's `entry`.
void watchdog_note_call(struct watchdog *watchdog, int entry);

#endif
