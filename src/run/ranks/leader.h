// The leader is rank 0 of a run on several ranks (machine/ranks.h). Its run goes like any other,
// but it shares each epoch with the followers (protocol.h), and takes in their results.
#ifndef GPUBATCH_RUN_RANKS_LEADER_H
#define GPUBATCH_RUN_RANKS_LEADER_H

#include "run/epoch.h"

struct leader;

// Returns a leader for the run. The followers' statistics will live in `arena`.
struct leader *leader_create(const struct run_context *run, struct arena *arena);
// Runs an epoch as team_run does, but on all ranks. After the last pass, an epoch only hears
// whether all ranks are still well.
void leader_run_epoch(struct leader *leader, struct epoch *epoch);
// Ends the followers' runs, and frees the leader. Does nothing for NULL.
void leader_dismiss(struct leader *leader);

#endif
