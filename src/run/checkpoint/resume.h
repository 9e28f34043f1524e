// This file begins a run, and decides what becomes of the things that an earlier run of the same
// job has left: a checkpoint, a commit record, or hidden files.
#ifndef GPUBATCH_RUN_CHECKPOINT_RESUME_H
#define GPUBATCH_RUN_CHECKPOINT_RESUME_H

#include "run/checkpoint/checkpointer.h"

// Locks and opens the outputs, and enters the pass to go on with: the checkpoint's if that can be
// used, and otherwise the first. If an earlier run got as far as its commit, this fills the
// result's outputs instead. Call checkpointer_close whether or not it fails.
enum status resume_or_begin(struct checkpointer *checkpointer, struct error *error);

#endif
