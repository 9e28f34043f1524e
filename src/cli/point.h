// One run of a `run` command, from its job file to its last line. The command's thread prepares and
// finishes runs, in order; the step between may be left to a lane.
#ifndef GPUBATCH_CLI_POINT_H
#define GPUBATCH_CLI_POINT_H

#include "cli/batch.h"
#include "cli/failover.h"
#include "cli/journal.h"
#include "cli/lanes.h"
#include "cli/logbook.h"

// What the points of one job file share. It outlives them.
struct series {
    struct batch *batch;
    struct journal *journal;
    struct failover *failover;
    const struct sweep *sweep;
    size_t repeats; // of this file earlier in the command
    bool may_spread;
    bool lanes_tried;
    struct lanes lanes;
    struct arena arena;
    struct hash_table warnings; // that were printed
};

enum point_stage {
    POINT_DUE,      // it is to be performed, if only to record why it cannot run
    POINT_ENDED,    // it was performed, and has its record
    POINT_RECALLED, // an earlier command ended it, and its record stands
    POINT_TOLD,     // an earlier process of this command ended it and said so
    POINT_LEFT,     // the command stopped before it ended
};

struct point {
    struct series *series;
    size_t index;
    enum point_stage stage;
    bool in_lane;
    double begun; // by system_seconds, in the first process that had it
    struct task task;
    struct point_paths paths;
    struct label key; // in the journal; empty without one
    struct prepared_job prepared;
    struct outcome outcome;
    struct report report;
    struct logbook book;
    struct text lines;    // for standard output
    struct error storing; // the record: by then the outputs are published, so it is only told
};

// Points that wait for a lane, run, or wait for their turn to be told.
int series_open_points(const struct series *series);

// `point` starts zeroed, and must not move.
void point_prepare(struct point *point, struct series *series, size_t index);
// For a point that is due. Any thread may call it.
void point_perform(struct point *point);
// Tells and journals it, frees what it holds, and returns its status.
enum status point_finish(struct point *point);

#endif
