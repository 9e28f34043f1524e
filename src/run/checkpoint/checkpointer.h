// Keeps a run's work from being lost: it locks the outputs, takes over what an earlier run left,
// stores checkpoints and publishes. One thread uses it, while no chunk is in flight.
#ifndef GPUBATCH_RUN_CHECKPOINT_CHECKPOINTER_H
#define GPUBATCH_RUN_CHECKPOINT_CHECKPOINTER_H

#include "run/checkpoint/checkpoint_files.h"
#include "run/checkpoint/snapshot.h"

// Starts zeroed but for `execution`.
struct checkpointer {
    struct execution *execution;
    const char *holder; // names this run in locks
    struct checkpoint_files files;
    struct output_manifest manifest;
    struct lock *locks; // by file
    struct saved_wholes wholes;
    double checked_share;  // as in snapshot_serialize_conditions
    double stored_at;      // when the last checkpoint was stored, or the work began
    int64_t stored_chunks; // that it has
    bool can_store;
    bool has_checkpoint; // on the files, which this run's hidden files belong to
};

// Opens the outputs and enters the pass to go on with. If an earlier run got to its end, this fills
// the outcome's outputs instead. Call checkpointer_close whether or not it fails.
enum status checkpointer_open(struct checkpointer *checkpointer, struct error *error);

// When the next checkpoint is due, by system_seconds.
double checkpointer_deadline(const struct checkpointer *checkpointer);
// Fails only if the outputs cannot be put on disk. A run whose files cannot be written goes on.
enum status checkpointer_store(struct checkpointer *checkpointer, struct error *error);
// The work so far cannot be trusted, or leads to no result.
void checkpointer_void(struct checkpointer *checkpointer);

// After outputs_finish.
enum status checkpointer_publish(struct checkpointer *checkpointer, struct error *error);

// Closes the outputs, and removes all that no checkpoint needs.
void checkpointer_close(struct checkpointer *checkpointer);
// A lock's file stays wherever hidden files may lie.
void checkpointer_unlock_outputs(struct checkpointer *checkpointer);
// Lets go of the locks alone, for a process that may never finish commit_record.
void checkpointer_abandon(struct checkpointer *checkpointer);

#endif
