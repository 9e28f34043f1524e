// A point is one run of a `run` command: a job file with one value for each axis of its sweep. It
// goes through three steps. The command's thread prepares and finishes points, in order; the run
// between those may be on the thread of a sweep slot. A point owns its job, plan and outcome.
#ifndef GPUBATCH_BATCH_POINTS_POINT_H
#define GPUBATCH_BATCH_POINTS_POINT_H

#include "base/threads/shutdown.h"
#include "batch/points/run_folder.h"
#include "batch/points/sweep_slots.h"
#include "batch/prepared_job.h"
#include "batch/recovery/failover.h"
#include "batch/recovery/journal.h"

// What the points of one job file share. It outlives them. Its owner sets the fields up to
// `may_use_slots` and zeroes the rest; at the end it stops the slots and frees the warnings.
struct sweep_context {
    struct batch *batch;
    struct journal *journal;
    struct failover *failover;
    const struct sweep *sweep;
    size_t repeats;       // how often the command has named this job file before
    struct label job_key; // what failover_job_key gives for it
    bool may_use_slots;   // small points may run side by side
    bool slots_tried;     // sweep_slots_start has been called
    struct sweep_slots slots;
    struct reported_warnings warnings;
};

enum point_stage {
    POINT_PENDING,    // point_run is to be called, if only to record why the job cannot run
    POINT_ENDED,      // the point has run, and has its record
    POINT_REUSED,     // an earlier command ended it, and that record is still valid
    POINT_REPORTED,   // an earlier process of this command ended it and reported it
    POINT_UNFINISHED, // this process stopped before the point ended
};

struct point {
    struct sweep_context *context;
    size_t index; // the point's position in its sweep
    enum point_stage stage;
    bool is_valid;    // its job and inputs have opened without an error
    bool in_slot;     // it is planned for a sweep slot, not for the whole machine
    double begun;     // when the first process began it, by system_seconds
    struct task task; // runs it in its slot
    struct point_paths paths;
    struct label key; // its key in the journal; empty if the command has no journal
    struct prepared_job prepared;
    struct outcome outcome;
    struct report report;
    struct run_folder run_folder;
    struct text output; // what the `output` callback is to show
    // A failure to store the record. The outputs are published by then, so it is only a notice.
    struct error record_error;
    // While the point is prepared or runs, this hook gives it a record if the process is shut down.
    struct shutdown_hook shutdown_hook;
    struct statistics settled; // the outcome's statistics at the last checkpoint
};

// Opens and plans the point, unless the journal shows that it need not run, and sets its stage.
// `point` starts zeroed, and must not move.
void point_prepare(struct point *point, struct sweep_context *context, size_t index);
// Runs a pending point and stores its record. Any thread may call this.
void point_run(struct point *point);
// Reports the point, adds it to the journal, frees what it holds, and returns its status.
enum status point_finish(struct point *point);

#endif
