// A run on several ranks (machine/ranks.h). The leader's goes as any other, but for its epochs; the
// followers only serve those.
#ifndef GPUBATCH_RUN_RANKS_ROLES_H
#define GPUBATCH_RUN_RANKS_ROLES_H

#include "run/execution.h"

// Sets `execution->leader`.
void leader_start(struct execution *execution);
// As run_epoch, on all ranks. After the last pass it only hears whether they are all well.
void leader_run_epoch(struct execution *execution);
// Ends the followers' runs. Does nothing without a leader.
void leader_dismiss(struct execution *execution);

// Serves epochs until it is dismissed, even after a failure, which goes to the leader.
void follower_serve(struct execution *execution);

#endif
