// A lock between runs: a file that names its holder, under flock. The kernel frees the lock of a
// killed process; the file that it leaves tells the next holder to look for leftovers.
#ifndef GPUBATCH_STORE_LOCK_H
#define GPUBATCH_STORE_LOCK_H

#include <sys/types.h>

#include "base/arena.h"

// A holder that others wait for, since it lets go in a moment.
#define CLEANER "a run that clears up"

// Starts zeroed.
struct lock {
    const char *path; // borrowed; NULL unless it is held
    int descriptor;
    bool was_left; // its file was there already
};

// Fails if another run has it, but waits for one that has been killed. `what` is what it guards,
// and `holder` this run, both for messages. It creates the file's folder. On a file system without
// locks it always succeeds.
enum status lock_take(struct lock *lock, const char *path, const char *what, const char *holder,
                      struct error *error);
// The lock of the output at `target`, which is known to its user as `path`.
enum status lock_output(struct lock *lock, const char *target, const char *path, const char *holder,
                        struct arena *arena, struct error *error);
// Does nothing if it is not held.
void lock_release(struct lock *lock, bool leave_file);
// Frees it for others and changes nothing else, for a process that may never finish ending.
void lock_abandon(const struct lock *lock);

// The process that users know the command by, where that is not the one that takes the locks.
void lock_set_process(pid_t process);

#endif
