// Reads the files that a run holds whole.
#ifndef GPUBATCH_RUN_LOAD_ARRAYS_H
#define GPUBATCH_RUN_LOAD_ARRAYS_H

#include "run/execution.h"

// Fills a NODE_SOURCE's place in `execution->wholes`. A failure is in `error`, or was reported by
// the thread that met it.
enum status read_whole(struct execution *execution, const struct node *node, struct error *error);

#endif
