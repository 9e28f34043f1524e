// Keeps a run's work from being lost: it locks the outputs, takes over what an earlier run left,
// stores checkpoints and publishes. One thread uses it, while no chunk is in flight.
#ifndef GPUBATCH_RUN_CHECKPOINT_CHECKPOINTER_H
#define GPUBATCH_RUN_CHECKPOINT_CHECKPOINTER_H

#include "run/checkpoint/checkpoint_files.h"
#include "run/checkpoint/snapshot.h"

// Starts zeroed but for `execution`.
struct keeper {
    struct execution *execution;
    const char *holder; // names this run in locks
    struct shelf shelf;
    struct roster roster;
    struct lock *locks; // by file
    struct saved_wholes wholes;
    double checked_share;  // as in transfer_conditions
    double stored_at;      // when the last checkpoint was stored, or the work began
    int64_t stored_chunks; // that it has
    bool can_store;
    bool has_checkpoint; // on the shelf, which this run's hidden files belong to
};

// Opens the outputs and enters the pass to go on with. If an earlier run got to its end, this fills
// the outcome's outputs instead. Call keeper_close whether or not it fails.
enum status keeper_open(struct keeper *keeper, struct error *error);

// When the next checkpoint is due, by system_seconds.
double keeper_deadline(const struct keeper *keeper);
// Fails only if the outputs cannot be put on disk. A run whose shelf cannot be written goes on.
enum status keeper_store(struct keeper *keeper, struct error *error);
// The work so far cannot be trusted, or leads to no result.
void keeper_void(struct keeper *keeper);

// After outputs_finish.
enum status keeper_publish(struct keeper *keeper, struct error *error);

// Closes the outputs, and removes all that no checkpoint needs.
void keeper_close(struct keeper *keeper);
// A lock's file stays wherever hidden files may lie.
void keeper_unlock_outputs(struct keeper *keeper);
// Lets go of the locks alone, for a process that may never finish ending.
void keeper_abandon(struct keeper *keeper);

#endif
