// A lock keeps two runs from writing the same files. It is a file under flock that names its
// holder. The kernel frees the lock of a killed process, and the file that is left tells the next
// holder to look for leftovers.
#ifndef GPUBATCH_STORE_LOCK_H
#define GPUBATCH_STORE_LOCK_H

#include <sys/types.h>

#include "base/arena.h"
#include "base/system/file_identity.h"

// Others wait for a holder of this name, since it lets go in a moment.
#define CLEANER "a run that clears up"

// A lock starts zeroed.
struct lock {
    const char *path; // borrowed; NULL unless the lock is held
    int descriptor;   // negative if the lock is parked
    void *mapping;    // keeps a parked lock's file open, and so locked; otherwise NULL
    struct file_identity file;
    bool was_left; // the lock's file was there already
};

// Takes the lock at `path`, and creates its folder. Fails if another run holds it, but waits for
// one that has been killed. `what` names what it guards and `holder` this run, both for messages.
// On a file system without locks, only creating the file can fail.
enum status lock_take(struct lock *lock, const char *path, const char *what, const char *holder,
                      struct error *error);
// Takes the lock of the output at `target`, which its user knows as `path`.
enum status lock_output(struct lock *lock, const char *target, const char *path, const char *holder,
                        struct arena *arena, struct error *error);
// Returns which of `count` locks is already that of the output at `target`, or `count` if none is.
size_t lock_find_output(const struct lock locks[], size_t count, const char *target);
// Releases the lock, if it is held.
void lock_release(struct lock *lock, bool leave_file);
// Releases the lock and changes nothing else, for a process that may never finish ending.
void lock_abandon(const struct lock *lock);

// Sets the process id that locks name. Users know a command by its supervisor's, not by its own.
void lock_set_process(pid_t process);

#endif
