// The rank group runs one `run` command on several MPI ranks (machine/ranks.h). The leader goes
// through the job files as a single process would, and announces each run to the others, its
// followers. They read the job and its inputs for themselves, and no run starts unless all see the
// same.
#ifndef GPUBATCH_BATCH_RANKS_RANK_GROUP_H
#define GPUBATCH_BATCH_RANKS_RANK_GROUP_H

#include "batch/prepared_job.h"
#include "batch/recovery/failover.h"

// Takes over from a launch that a GPU stopped, finds this rank's devices, and compares its command
// with the others'. All ranks call this first. It fails on all if they differ in version or
// command, or if one lacks its devices. Only the leader's error has a message.
enum status rank_group_join(struct batch *batch, struct failover *failover, struct error *error);

// Makes the followers prepare the leader's job. If this succeeds, they have entered run_plan, and
// the leader must call that too, with `has_ranks`.
enum status rank_group_start_run(const struct prepared_job *prepared, struct error *error);
// Tells the followers that the leader has no more runs, and the status to exit with.
void rank_group_finish(enum status status);

// Takes part, as a follower, in each run that the leader starts. Returns the leader's exit status.
enum status rank_group_serve(struct batch *batch);

#endif
