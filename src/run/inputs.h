// These functions deal with a run's inputs as a whole. What a chunk reads is in chunk.h.
#ifndef GPUBATCH_RUN_INPUTS_H
#define GPUBATCH_RUN_INPUTS_H

#include "run/context.h"

// These two fill the stored arrays that no pass computes: files, and values written in the job. A
// failure is in `error`, or was reported to the run's failure by the thread that met it.

// Loads those that exist for the whole run.
enum status inputs_load_small(const struct run_context *run, struct error *error);
// Loads the large ones that the store has allocated since the last call.
enum status inputs_load_large(const struct run_context *run, struct error *error);

// Fails with STATUS_FAILED if an input file has changed since it was opened.
enum status inputs_check_unchanged(const struct job *job, struct error *error);

#endif
