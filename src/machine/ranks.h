// Ranks are the processes that an MPI launcher has started on one command. Rank 0 leads: it alone
// keeps records and checkpoints and writes outputs. ranks/mpi.c implements this for gpubatch-mpi,
// and ranks/single.c for the plain program, which is one rank.
//
// A failure of MPI itself ends all ranks. Waits sleep rather than spin, so they cost no core.
#ifndef GPUBATCH_MACHINE_RANKS_H
#define GPUBATCH_MACHINE_RANKS_H

#include "kernels/reduce/accumulator.h"

#define LEADER 0

// Returns whether an MPI launcher started this process, so that it can join the others.
bool ranks_are_launched(void);
enum status ranks_start(struct error *error);
void ranks_stop(void);
// Prints the error and ends all ranks. It is for a rank that cannot keep to the protocol.
_Noreturn void ranks_abort(const struct error *error);
// Does so for lack of memory.
_Noreturn void ranks_abort_for_memory(void);
// Returns `pointer`, or if that is NULL ends all ranks for lack of memory.
void *ranks_require_memory(void *pointer);

// These return the number of ranks and this one's, which are 1 and 0 until ranks_start.
int ranks_count(void);
int ranks_own(void);

// The next four are collectives: all ranks call them in the same order, on one thread.

// Copies the leader's data to all ranks.
void ranks_broadcast(void *data, size_t size);
// Collects each rank's `part` in the leader's `all`.
void ranks_gather(const void *part, void *all, size_t size);
// Merges all ranks' states into the leader's.
void ranks_merge(const struct accumulator *accumulator, uint64_t *states);

struct peers {
    int count; // ranks in the group
    int place; // this rank's number among them
};

// Returns the group of ranks on this node that give the same `kind`.
struct peers ranks_find_peers(uint64_t kind);

// Messages between two ranks arrive in order. Any thread may call these.
void ranks_send(int to, const void *data, size_t size);
void ranks_receive(int from, void *data, size_t size);
// Returns the sender of a message that is waiting, or -1.
int ranks_poll(void);

// A follower whose GPU hangs cannot keep to the protocol, so it raises an alarm. The leader then
// ends all ranks; if it has not done so after some seconds, the follower does.
_Noreturn void ranks_raise_alarm(const struct error *error);
// Returns whether an alarm has reached the leader, and then fills `error` with it.
bool ranks_poll_alarm(struct error *error);

#endif
