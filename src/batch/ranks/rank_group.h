// A `run` command on several ranks (machine/ranks.h). The leader goes through the command as usual,
// and calls the others to each run. They read its job and inputs for themselves, and no run starts
// unless all see the same.
#ifndef GPUBATCH_BATCH_RANKS_RANK_GROUP_H
#define GPUBATCH_BATCH_RANKS_RANK_GROUP_H

#include "batch/batch.h"

// All ranks call this first. It fails on all if they differ in version or command, or if one lacks
// its devices; only the leader's error has a message.
enum status rank_group_join(struct batch *batch, struct error *error);

// The leader's. After the first succeeds it must call run_plan, with `has_ranks`.
enum status rank_group_start_run(const struct prepared_job *prepared, struct error *error);
void rank_group_finish(enum status status);

// A follower's whole command. Returns the leader's exit status.
enum status rank_group_serve(struct batch *batch);

#endif
