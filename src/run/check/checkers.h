// The checkers decide which of an epoch's chunks are checked (check.h), and on how many threads.
// A required check always runs, and the epoch waits for it. A spare one runs only on idle threads.
#ifndef GPUBATCH_RUN_CHECK_CHECKERS_H
#define GPUBATCH_RUN_CHECK_CHECKERS_H

#include "run/context.h"

// Each worker keeps one of these, to choose among its chunks. It starts zeroed but for `entry`.
struct sampling {
    int entry;             // the worker's place in the machine
    int64_t seen;          // chunks that it has asked about
    int64_t required;      // those of them whose check was required
    int64_t next_required; // the number of the next such chunk
};

enum check_need {
    CHECK_NONE,
    CHECK_SPARE,
    CHECK_REQUIRED,
};

// Returns the checkers for one epoch of `pass`, or NULL if memory runs out.
struct checkers *checkers_create(const struct run_context *run, const struct pass *pass);
// Waits for the required checks unless the run is spoiled, drops the others, and frees all.
void checkers_destroy(struct checkers *checkers);

// Any worker's thread may call these three.

// Returns what check the worker's next chunk should get.
enum check_need checkers_choose(const struct checkers *checkers, struct sampling *sampling);
// Returns whether a spare check could start now.
bool checkers_have_room(struct checkers *checkers);
// Starts the check of a chunk that the machine's `entry` has finished. For a required check this
// waits until a checker is free. A mismatch goes to the run's failure.
enum status checkers_offer(struct checkers *checkers, int entry, enum check_need need,
                           struct span rows, const char *memory, struct error *error);

#endif
