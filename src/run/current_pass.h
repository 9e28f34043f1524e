// The current pass is the place that a run has reached in its plan: which pass, which of its rows
// are done, and the merged states of its reductions. None of that depends on chunks or devices, so
// it is what a checkpoint stores and what ranks merge.
#ifndef GPUBATCH_RUN_CURRENT_PASS_H
#define GPUBATCH_RUN_CURRENT_PASS_H

#include "run/context.h"

struct current_pass {
    const struct run_context *run;
    int index;
    const struct pass *pass; // NULL before the first pass and after the last
    struct row_set done;     // the rows of the epochs that have ended
    // The states of all committed chunks, merged. They are laid out as a chunk's states are.
    char *totals;
    pthread_mutex_t totals_lock;
};

void current_pass_start(struct current_pass *current, const struct run_context *run);
void current_pass_free(struct current_pass *current);

// Moves to the pass `index`, with nothing of it done, and allocates and releases arrays to suit it.
// `index` may be the number of passes.
enum status current_pass_enter(struct current_pass *current, int index, struct error *error);
// Returns the total of one of the pass's states.
uint64_t *current_pass_total(const struct current_pass *current, int state);
// Adds a chunk's block of states to the totals. Any thread may call this.
void current_pass_merge(struct current_pass *current, char *states);
// Rounds the totals into stored arrays, once all rows are done. Fails with STATUS_INVALID if the
// data made a sum overflow or broke a guard.
enum status current_pass_finish(const struct current_pass *current, struct error *error);

#endif
