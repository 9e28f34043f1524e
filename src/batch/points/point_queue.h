// The point queue decides when each point of a job file starts and finishes. Small points may run
// side by side, but all are finished, and so reported, in the sweep's order. It owns the points.
#ifndef GPUBATCH_BATCH_POINTS_POINT_QUEUE_H
#define GPUBATCH_BATCH_POINTS_POINT_QUEUE_H

#include "batch/points/point.h"

// Runs the sweep's points until all have ended or the batch stops, and returns the gravest status.
enum status point_queue_run(struct sweep_context *context);

#endif
