// A follower is any rank but the first of a run on several ranks (machine/ranks.h). It runs its
// share of each epoch (protocol.h), and writes no file.
#ifndef GPUBATCH_RUN_RANKS_FOLLOWER_H
#define GPUBATCH_RUN_RANKS_FOLLOWER_H

#include "run/current_pass.h"

// Serves epochs until the leader dismisses it. It goes on serving after a failure, which it sends
// to the leader. The forwarding outputs live in `arena`.
void follower_serve(struct current_pass *current, struct arena *arena);

#endif
