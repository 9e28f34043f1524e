// An epoch is a stretch of a pass: the workers run some rows, until those are done or a deadline
// comes. Between two epochs nothing is in flight and the required checks have ended, so that is
// where checkpoints are stored and ranks merge. This file keeps an epoch's books, and team.h runs
// it.
#ifndef GPUBATCH_RUN_EPOCH_H
#define GPUBATCH_RUN_EPOCH_H

#include "run/current_pass.h"
#include "run/queue.h"

struct epoch {
    struct current_pass *current;
    struct row_set rows; // the rows to run; fill them before the team starts

    pthread_mutex_t lock; // guards the rest while the team runs
    struct queue queue;
    struct row_set done; // the rows of the committed chunks
    double deadline;     // by system_seconds; from then on no more chunks are claimed
};

// Starts an epoch that has no rows yet. Call epoch_free afterwards.
void epoch_start(struct epoch *epoch, struct current_pass *current, double deadline);
void epoch_free(struct epoch *epoch);

// Any thread may call these three. `worker` is an index into the queue's workers.

// Returns the rows of the worker's next chunk, or none. A worker that is told it has `retired` must
// not ask again.
struct span epoch_claim(struct epoch *epoch, int worker, bool *retired);
// Counts a chunk as done and merges its `states`. This is the only place that does so. If the pass
// has results, chunk_store_results must follow before the worker ends, even in a cancelled run,
// because a checkpoint may come next.
// A claim may be committed in parts, of which the last has `ends_claim`.
enum status epoch_commit(struct epoch *epoch, int worker, struct span rows, bool ends_claim,
                         char *states, struct error *error);
// Ends the epoch early: the chunks in flight finish, and each worker does one at least.
void epoch_close(struct epoch *epoch);

#endif
