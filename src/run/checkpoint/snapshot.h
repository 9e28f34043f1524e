// A snapshot is what a checkpoint or a commit record holds after its beginning
// (checkpoint_files.h). Each function here both writes and reads its part (store/serializer.h).
#ifndef GPUBATCH_RUN_CHECKPOINT_SNAPSHOT_H
#define GPUBATCH_RUN_CHECKPOINT_SNAPSHOT_H

#include "run/checkpoint/saved_arrays.h"

// Both files start with the conditions under which their work may be taken over: the same job and
// inputs, and enough validation. `checked_share` is the least fingerprint_assured_share of any of
// that work.
void snapshot_serialize_conditions(const struct run_context *run, struct serializer *serializer,
                                   double *checked_share);
// A checkpoint goes on with the state between two epochs. Before reading it, reopen the outputs and
// the saved arrays; reading enters the pass.
void snapshot_serialize_progress(struct current_pass *current, struct serializer *serializer,
                                 struct saved_arrays *saved);
// A commit record goes on with the outputs' results. Reading fills `result->outputs`.
void snapshot_serialize_result(const struct run_context *run, struct serializer *serializer,
                               struct result *result);

#endif
