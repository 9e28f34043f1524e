// The checkpointer keeps a run's work from being lost, by storing it between epochs. resume.h
// starts a run from what it stored, and commit.h ends one. A single thread uses all three, while no
// chunk is in flight.
#ifndef GPUBATCH_RUN_CHECKPOINT_CHECKPOINTER_H
#define GPUBATCH_RUN_CHECKPOINT_CHECKPOINTER_H

#include "run/checkpoint/checkpoint_files.h"
#include "run/checkpoint/saved_arrays.h"
#include "run/run.h"
#include "store/publisher.h"

// A checkpointer starts zeroed but for the first three fields, which it borrows.
struct checkpointer {
    const struct run_request *request;
    struct current_pass *current;
    struct result *result;

    struct publisher publisher;
    struct checkpoint_files files;
    struct saved_arrays arrays;
    double checked_share;  // the least fingerprint_assured_share of any of the run's work
    double stored_at;      // when the last checkpoint was stored, or else when the work began
    int64_t stored_chunks; // chunks that the last checkpoint covers
    bool can_store;        // the run has a folder for checkpoints, and writing there has not failed
    bool has_checkpoint;   // a checkpoint is on disk, and it relies on this run's hidden files
};

// Returns when the next checkpoint is due, by system_seconds.
double checkpointer_deadline(const struct checkpointer *checkpointer);
// Stores a checkpoint, if there is new work. It fails only if the outputs cannot be synced: a run
// whose checkpoint cannot be written says so and goes on.
enum status checkpointer_store(struct checkpointer *checkpointer, struct error *error);
// Removes the checkpoint, because the work so far cannot be trusted or leads to no result.
void checkpointer_void(struct checkpointer *checkpointer);

// Closes the outputs, removes all that no checkpoint needs, and releases the locks.
void checkpointer_close(struct checkpointer *checkpointer);
// Releases the locks and changes nothing else, for a process that may never finish ending.
void checkpointer_abandon(struct checkpointer *checkpointer);

// These three serve resume.c and commit.c.

// Takes the lock of the checkpoint's files. Returns false if the run cannot store there.
bool checkpointer_lock_files(struct checkpointer *checkpointer);
// Tells the user that the run goes on without checkpoints, and why.
void checkpointer_give_up(struct checkpointer *checkpointer, const struct error *cause);

#endif
