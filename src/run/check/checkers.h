// Validation: which chunks of a pass are checked (run/check/check.h), and on how many threads.
#ifndef GPUBATCH_RUN_CHECK_CHECKERS_H
#define GPUBATCH_RUN_CHECK_CHECKERS_H

#include "run/execution.h"

// A worker's part in a pass. Starts zeroed but for `entry`.
struct sampling {
    int entry; // of the machine
    int64_t seen, required, next_required;
};

// For `execution->pass`; NULL if memory runs out.
struct checkers *checkers_create(struct execution *execution);

enum check_need {
    CHECK_NONE,
    CHECK_SPARE, // if there are idle threads for it
    CHECK_REQUIRED,
};

// For a worker's next chunk.
enum check_need checkers_choose(const struct checkers *checkers, struct sampling *sampling);
// Whether a spare check could start now.
bool checkers_have_room(struct checkers *checkers);
// Starts the check of a finished chunk of the machine's `entry`. It waits for a free checker if the
// check is required. A mismatch goes to execution_report.
enum status checkers_offer(struct checkers *checkers, int entry, enum check_need need,
                           struct span rows, const char *memory, struct error *error);

// Waits for the required checks unless the run is spoiled, and drops the others.
void checkers_destroy(struct checkers *checkers);

#endif
