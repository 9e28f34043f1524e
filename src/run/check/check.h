// A check proves one chunk. It takes a copy of what a worker handed back. Then threads of the pool
// each take a part of the chunk, read its inputs again, run the CPU path and compare the bytes.
#ifndef GPUBATCH_RUN_CHECK_CHECK_H
#define GPUBATCH_RUN_CHECK_CHECK_H

#include "run/context.h"

// One check serves chunk after chunk of one pass.
struct check;

// Returns a check, or NULL if memory runs out. A thread of the pool calls `ended` each time that
// the check of a chunk has ended.
struct check *check_create(const struct run_context *run, const struct pass *pass,
                           void (*ended)(void *context), void *context);
// Waits for the current chunk, and frees the check.
void check_destroy(struct check *check);

// Starts checking the chunk in `memory`, which the machine's `entry` computed, on at most `threads`
// threads; the pass's `checking_threads` is the limit. A mismatch goes to the run's failure.
void check_start(struct check *check, int entry, struct span rows, const char *memory, int threads);
void check_wait(struct check *check);
// Stops the check for good. A chunk that is not fully compared yet counts as not checked.
void check_abandon(struct check *check);

#endif
