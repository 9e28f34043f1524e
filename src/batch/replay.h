// This is the engine of `gpubatch replay`: it runs the job of a stored record again, writes no
// output, and compares the results. A replay owns both records and the job.
#ifndef GPUBATCH_BATCH_REPLAY_H
#define GPUBATCH_BATCH_REPLAY_H

#include "batch/prepared_job.h"
#include "report/differences.h"
#include "run/run.h"

// Starts zeroed, and must not move. After a failure it is filled as far as the replay came.
struct replay {
    struct stored_run then, now; // the stored record, and that of the repetition
    struct batch batch;
    struct prepared_job prepared;
    struct outcome outcome;
    struct differences differences;
    struct error
        *hang;     // in the supervisor's memory: how an earlier process hung; NULL without GPUs
    bool compared; // the repetition ran, and `differences` is complete
};

// Replays `record`, a run.json or its folder, with the request's settings and callbacks. Fails with
// STATUS_MISMATCH if the results differ. Call it before any thread starts, and replay_free after.
enum status replay_run(struct replay *replay, const struct batch_request *request,
                       const char *record, struct error *error);
void replay_free(struct replay *replay);

#endif
