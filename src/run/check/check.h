// The check of one chunk. It takes a copy of what a worker handed back; then threads of the pool
// each take a part of the chunk, read its inputs again, run the CPU path and compare bytes.
#ifndef GPUBATCH_RUN_CHECK_CHECK_H
#define GPUBATCH_RUN_CHECK_CHECK_H

#include "run/execution.h"

// It checks one chunk after another of `execution->pass`.
struct check;

// `ended` is called on a thread of the pool when a chunk's check has ended. NULL if memory runs
// out.
struct check *check_create(struct execution *execution, void (*ended)(void *context),
                           void *context);

// `entry` is the machine's that made the chunk, and `threads` at most the pass's
// `checking_threads`. A mismatch or failure goes to execution_report.
void check_start(struct check *check, int entry, struct span rows, const char *memory, int threads);
void check_wait(struct check *check);
// A chunk that is not yet compared then counts as not checked.
void check_abandon(struct check *check);
void check_destroy(struct check *check);

#endif
