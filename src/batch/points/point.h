// One run of a `run` command, from its job file to its last line. The command's thread prepares and
// finishes runs, in order; the step between may be left to a lane.
#ifndef GPUBATCH_BATCH_POINTS_POINT_H
#define GPUBATCH_BATCH_POINTS_POINT_H

#include "batch/batch.h"
#include "batch/points/run_folder.h"
#include "batch/points/sweep_slots.h"
#include "batch/recovery/failover.h"
#include "batch/recovery/journal.h"

// What the points of one job file share. It outlives them.
struct sweep_context {
    struct batch *batch;
    struct journal *journal;
    struct failover *failover;
    const struct sweep *sweep;
    size_t repeats; // of this file earlier in the command
    bool may_use_slots;
    bool slots_tried;
    struct sweep_slots slots;
    struct arena arena;
    struct hash_table warnings; // that were printed
};

enum point_stage {
    POINT_PENDING,    // it is to be performed, if only to record why it cannot run
    POINT_ENDED,      // it was performed, and has its record
    POINT_REUSED,     // an earlier command ended it, and its record stands
    POINT_REPORTED,   // an earlier process of this command ended it and said so
    POINT_UNFINISHED, // the command stopped before it ended
};

struct point {
    struct sweep_context *context;
    size_t index;
    enum point_stage stage;
    bool in_slot;
    double begun; // by system_seconds, in the first process that had it
    struct task task;
    struct point_paths paths;
    struct label key; // in the journal; empty without one
    struct prepared_job prepared;
    struct outcome outcome;
    struct report report;
    struct run_folder run_folder;
    struct text lines;    // for standard output
    struct error storing; // the record: by then the outputs are published, so it is only told
};

// Points that wait for a lane, run, or wait for their turn to be told.
int max_open_points(const struct sweep_context *context);

// `point` starts zeroed, and must not move.
void point_prepare(struct point *point, struct sweep_context *context, size_t index);
// For a point that is due. Any thread may call it.
void point_run(struct point *point);
// Tells and journals it, frees what it holds, and returns its status.
enum status point_finish(struct point *point);

#endif
