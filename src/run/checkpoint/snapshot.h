// What checkpoints and endings hold after their manifest, in both directions (store/serializer.h).
#ifndef GPUBATCH_RUN_CHECKPOINT_SNAPSHOT_H
#define GPUBATCH_RUN_CHECKPOINT_SNAPSHOT_H

#include "run/execution.h"

// The computed whole arrays, in a file of their own, where each byte is written once. Starts
// zeroed.
struct saved_wholes {
    struct saved_whole *of; // by node id; NULL until the file is open
    int descriptor;
    const char *path;
};

// Opens the file, unless it is open. It is emptied, unless the run `resumes`.
enum status saved_wholes_open(struct saved_wholes *saved, const struct plan *plan, const char *path,
                              bool resumes, struct error *error);
// Puts on disk what has been computed since the last call.
enum status saved_wholes_update(struct saved_wholes *saved, const struct execution *execution,
                                struct error *error);
// Leaves it zeroed.
void saved_wholes_close(struct saved_wholes *saved, const struct plan *plan);

// What must hold for the work to be taken over: the job, its inputs, and enough validation.
// `checked_share` is the least assured_share of any part of that work.
void snapshot_serialize_conditions(const struct execution *execution, struct serializer *serializer,
                                   double *checked_share);
// Between two epochs. To read it, the outputs are reopened and the pass is not yet entered.
void snapshot_serialize_progress(struct execution *execution, struct serializer *serializer,
                                 struct saved_wholes *saved);
// When all outputs are known.
void snapshot_serialize_result(struct execution *execution, struct serializer *serializer);

#endif
